#include "run/quality/site_order.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace spikefront::run {

Sites::Sites(const io::Recording& recording) {
  constexpr double farthest = 1e9;
  std::set<std::pair<double, double>> places;
  for (int index = 0; index < recording.column_count(); ++index) {
    const io::Column& column = recording.columns[index];
    if (column.kind != io::Kind::neural) continue;
    const auto [x, y, z] = column.position.value_or(io::Position{});
    all.push_back({index, column.shank, x, y});
    if (!column.good) continue;
    const bool placed = column.position && std::abs(x) < farthest && std::abs(y) < farthest;
    on_probe = on_probe && placed && places.emplace(x, y).second;
  }
  if (on_probe) {
    std::erase_if(all, [&](const Site& site) { return !recording.columns[site.column].position; });
  } else {
    for (Site& site : all) site = {site.column, 0, 0, static_cast<double>(site.column)};
  }

  has_shanks =
      std::ranges::any_of(all, [&](const Site& site) { return site.shank != all[0].shank; });
  std::set<double> rows;
  for (const Site& site : all) rows.insert(site.y);
  if (rows.empty()) return;
  std::vector<double> steps;
  for (auto row = rows.begin(); std::next(row) != rows.end(); ++row) {
    steps.push_back(*std::next(row) - *row);
  }
  std::ranges::sort(steps);
  if (!steps.empty()) row_pitch = std::max(steps[steps.size() / 2], 1e-3);
  bottom = *rows.begin() - row_pitch / 2;
  top = *rows.rbegin() + row_pitch / 2;
}

}  // namespace spikefront::run
