#include "probe/plausibility.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "probe/nearby.hpp"

namespace spikefront::detail {
namespace {

std::tuple<int, double, double, double> point_of(const Site& site) {
  return {site.shank, site.x, site.y, site.z};
}

/// Whether four channels in a row, bad ones included, lie at the point of `sharing`, and hold it
/// all.
bool is_run_of_four(const std::vector<Site>& sites, const std::vector<int>& sharing) {
  const auto shares = [&](int c) {
    return c >= 0 && c < std::ssize(sites) && point_of(sites[c]) == point_of(sites[sharing[0]]);
  };
  int first = sharing[0];
  while (first > sharing[0] - 3 && shares(first - 1)) --first;
  return sharing.back() < first + 4 && shares(first + 1) && shares(first + 2) && shares(first + 3);
}

}  // namespace

std::optional<double> typical_pitch(const std::vector<Site>& sites) {
  constexpr int enough_sites = 64;
  const auto count = static_cast<int>(sites.size());
  const Nearby nearby(sites);
  std::vector<double> distances;
  for (int c = 0; c < count; c += 1 + count / enough_sites) {
    if (!sites[c].good) continue;
    for (const int nearest : nearby.channels(c, {.beyond = 0, .count = 1}))
      distances.push_back(nearby.distance(c, nearest));
  }
  if (distances.empty()) return std::nullopt;
  std::ranges::sort(distances);
  return distances[(distances.size() - 1) / 2];
}

std::vector<int> crowded_channels(const std::vector<Site>& sites) {
  constexpr double usual_radius = 50;  // µm, within which channels are neighbours by default.
  std::map<std::tuple<int, double, double, double>, std::vector<int>> by_point;
  for (int c = 0; c < std::ssize(sites); ++c) {
    if (sites[c].good) by_point[point_of(sites[c])].push_back(c);
  }
  // A tetrode's wires are four channels in a row, or stand clear of every other point.
  const bool stand_clear = typical_pitch(sites).value_or(2 * usual_radius) > usual_radius;
  for (const auto& [point, sharing] : by_point) {
    const bool is_tetrode = sharing.size() <= 4 && (stand_clear || is_run_of_four(sites, sharing));
    if (sharing.size() > 1 && !is_tetrode) return sharing;
  }
  return {};
}

}  // namespace spikefront::detail
