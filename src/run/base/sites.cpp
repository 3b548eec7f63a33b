#include "run/base/sites.hpp"

#include <algorithm>
#include <iterator>

#include "run/base/messages.hpp"
#include "run/base/text.hpp"

namespace spikefront::run {

std::vector<Site> sites_of(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                           Unplaced unplaced) {
  std::vector<Site> sites;
  sites.reserve(columns.size());
  for (const std::int32_t index : columns) {
    const io::Column& column = recording.columns.at(index);
    // Places far apart keep every search for neighbours short.
    const auto [x, y, z] = column.position.value_or(io::Position{.y = 1e3 * index});
    const int apart = -1 - (unplaced == Unplaced::alone ? index : column.shank);
    sites.push_back({x, y, z, column.position ? column.shank : apart});
  }
  return sites;
}

std::vector<std::int32_t> unplaced_among(const io::Recording& recording,
                                         const std::vector<std::int32_t>& columns) {
  std::vector<std::int32_t> unplaced;
  std::ranges::copy_if(columns, std::back_inserter(unplaced),
                       [&](int column) { return !recording.columns.at(column).position; });
  return unplaced;
}

void require_positions(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                       std::string_view flag) {
  const std::vector<std::int32_t> unplaced = unplaced_among(recording, columns);
  if (unplaced.empty()) return;
  require(unplaced.size() < columns.size(), "{} needs the probe's geometry: pass --probe", flag);
  require(false, "{} without a position, which {} needs: complete --probe, or add to --bad",
          columns_are(unplaced), flag);
}

}  // namespace spikefront::run
