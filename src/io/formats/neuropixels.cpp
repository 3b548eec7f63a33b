#include "io/formats/neuropixels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

constexpr Amplifier np1{Amplifier::Gain::per_channel, 0, 512, 0.6, 191};
constexpr Amplifier np1_passive{Amplifier::Gain::per_channel, 0, 512, 0.6};
constexpr Amplifier np1_switched{Amplifier::Gain::per_probe, 0, 512, 0.6};
constexpr Amplifier np2_prototype{Amplifier::Gain::fixed, 80, 8192, 0.5, 127};
constexpr Amplifier np2{Amplifier::Gain::fixed, 100, 2048, 0.62};
constexpr Amplifier nxt{Amplifier::Gain::fixed, 100, 2048, 0.67};

struct Entry {
  std::string_view part_numbers;
  std::optional<int> type;  ///< Given on the first model of each type.
  NeuropixelsModel model;
};

constexpr auto catalogue = std::to_array<Entry>({
    {"NP1000 NP1001 NP1010 NP1011 NP1012 NP1013 NP1014", 0, {np1, {27, 11, 32, 20, 2, 480}}},
    {"PRB_1_2_0480_2 PRB_1_4_0480_1 PRB_1_4_0480_1_C", {}, {np1, {27, 11, 32, 20, 2, 480}}},
    {"NP1015 NP1016 NP1017", {}, {np1, {27, 27, 32, 20, 2, 480}}},
    {"NP1020 NP1021", 1020, {np1, {27, 11, 87, 20, 2, 1248}}},
    {"NP1022", {}, {np1, {11, 11, 103, 20, 2, 1248}}},
    {"NP1030 NP1031", 1030, {np1, {27, 11, 87, 20, 2, 2208}}},
    {"NP1032 NP1033 NP1040 NP1041 NP1042 NP1050 NP1051", {}, {np1, {11, 11, 103, 20, 2, 2208}}},
    {"NP1100", 1100, {np1_passive, {14, 14, 6, 6, 8, 48}}},
    {"NP1110", 1110, {np1_switched, {15.5, 15.5, 6, 6, 8, 768}}},
    {"NP1120", 1120, {np1_passive, {6.75, 6.75, 4.5, 4.5, 2, 192}}},
    {"NP1121", 1121, {np1_passive, {6.25, 6.25, 0, 3, 1, 384}}},
    {"NP1122", 1122, {np1_passive, {12.5, 12.5, 3, 3, 16, 24}}},
    {"NP1123", 1123, {np1_passive, {10.25, 10.25, 4.5, 4.5, 12, 32}}},
    {"NP1200 NP1210", 1200, {np1_passive, {56.5, 36.5, 32, 31, 2, 64}}},
    {"NP1300 NP1400", 1300, {np1, {11, 11, 48, 20, 2, 480}}},
    {"NP2000 PRB2_1_2_0640_0", 21, {np2_prototype, {27, 27, 32, 15, 2, 640}}},
    {"NP2003 NP2004 NP2005", 2003, {np2, {27, 27, 32, 15, 2, 640}}},
    {"NP2006", {}, {np2, {27, 11, 32, 15, 2, 640}}},
    {"NP2010 PRB2_4_2_0640_0", 24, {np2_prototype, {27, 27, 32, 15, 2, 640, 250}}},
    {"NP2013 NP2014", 2013, {np2, {27, 27, 32, 15, 2, 640, 250}}},
    {"NP2020 NP2021", 2020, {np2, {27, 27, 32, 15, 2, 640, 250}}},
    {"NP2022", {}, {np2, {27, 11, 20, 15, 2, 640, 2141.45}}},
    {"NP2300", {}, {np2, {11, 11, 48, 15, 2, 640}}},
    {"NP3000", {}, {np1_passive, {59, 59, 0, 15, 1, 128}}},
    {"NP3010 NP3011 NP3012", 3010, {nxt, {27, 27, 32, 15, 2, 640}}},
    {"NP3020 NP3021 NP3022 NP3023 NP3024", 3020, {nxt, {27, 27, 32, 15, 2, 640, 250}}},
});

}  // namespace

Electrode ElectrodeGrid::site(int shank, int column, int row) const {
  const double left = shank * shank_pitch + (row % 2 == 0 ? even_row_x : odd_row_x);
  return {{left + column * column_pitch, row * row_pitch}, shank};
}

Electrode ElectrodeGrid::site(int electrode) const {
  return site(electrode / columns / rows, electrode % columns, electrode / columns % rows);
}

bool ElectrodeGrid::holds(const std::vector<Column>& recorded) const {
  constexpr double rounding = 1;  // Open Ephys writes whole micrometres.
  const auto is_multiple = [](double distance, double pitch, int count) {
    return std::abs(distance) <= pitch * (count - 1) + rounding &&
           (pitch == 0 || std::abs(std::remainder(distance, pitch)) <= rounding);
  };
  std::map<int, double> first_y_of_shank;
  std::map<std::pair<int, double>, double> first_x_of_row;
  return std::ranges::all_of(recorded, [&](const Column& column) {
    if (!column.position) return true;
    const auto [x, y, z] = *column.position;
    const double first_y = first_y_of_shank.try_emplace(column.shank, y).first->second;
    const double row = even_row_x == odd_row_x ? 0 : y;  // With no stagger, all rows are alike.
    const double first_x = first_x_of_row.try_emplace({column.shank, row}, x).first->second;
    return (column.shank == 0 || shank_pitch > 0) && is_multiple(y - first_y, row_pitch, rows) &&
           is_multiple(x - first_x, column_pitch, columns);
  });
}

std::optional<Multiplexer> NeuropixelsModel::multiplexer() const {
  if (grid.electrodes_per_shank() == 128) return std::nullopt;
  return amplifier.has_lf_band() ? np1_multiplexer : np2_multiplexer;
}

std::optional<NeuropixelsModel> find_neuropixels(std::string_view part_number) {
  for (const Entry& entry : catalogue) {
    if (std::ranges::count(split(entry.part_numbers, " "), part_number) > 0) return entry.model;
  }
  return std::nullopt;
}

std::optional<NeuropixelsModel> find_neuropixels_type(std::int64_t type) {
  for (const Entry& entry : catalogue) {
    if (entry.type == type) return entry.model;
  }
  return std::nullopt;
}

}  // namespace spikefront::io::internal
