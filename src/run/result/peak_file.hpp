#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "run/quality/activity.hpp"
#include "run/result/table_file.hpp"
#include "spikefront/core/location.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/peaks.hpp"

namespace spikefront::run {

/// SpikeInterface's record of a peak.
struct PeakRow {
  std::int64_t sample;
  std::int64_t column;
  double amplitude;
  std::int64_t segment = 0;

  static io::NpyType type() {
    return {{"sample_index", "<i8"},
            {"channel_index", "<i8"},
            {"amplitude", "<f8"},
            {"segment_index", "<i8"}};
  }
  auto values() const { return std::tuple(sample, column, amplitude, segment); }
};

/// Appends peaks to their file, and shows them to the report. `locations` may be empty, and
/// `columns` has the column of each channel.
inline void take_peaks(const std::vector<Peak<float>>& peaks,
                       std::span<const Location<float>> locations,
                       const std::vector<std::int32_t>& columns, TableFile<PeakRow>& file,
                       Activity& activity) {
  constexpr std::size_t batch = 1 << 14;
  std::vector<PeakRow> rows;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const auto [sample, channel, value] = peaks[i];
    rows.push_back({sample, columns[channel], value});
    activity.add(sample, columns[channel], value,
                 locations.empty() ? detail::not_a_number<float> : locations[i].y);
    if (rows.size() < batch) continue;
    file.append(rows);
    rows.clear();
  }
  file.append(rows);
}

inline void warn_if_no_peaks(std::int64_t count, const Warner& warn) {
  if (count == 0) warn("no spikes were found: check --threshold and --polarity");
}

}  // namespace spikefront::run
