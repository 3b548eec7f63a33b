#include "probe/nearby.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "spikefront/detail/checks.hpp"
#include "support/finite.hpp"

namespace spikefront::detail {

Nearby::Nearby(const std::vector<Site>& sites) : sites_(sites) {
  check_channels("sites", std::ssize(sites));
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    const Site& site = sites[channel];
    require(is_finite(site.x) && is_finite(site.y) && is_finite(site.z),
            "sites: the position of channel {} holds a NaN or an infinity", channel);
    if (site.good) sorted_.push_back(channel);
  }
  longest_side_ = std::ranges::max({&Site::y, &Site::x, &Site::z}, {}, [&](double Site::* side) {
    const auto [low, high] = std::ranges::minmax(sites, {}, side);
    return high.*side - low.*side;
  });
  std::ranges::sort(sorted_, {}, [&](int channel) {
    return std::pair(sites[channel].shank, sites[channel].*longest_side_);
  });
}

double Nearby::distance(int channel, int other) const {
  return std::sqrt(squared_distance(sites_[channel], sites_[other]));
}

std::vector<std::int32_t> Nearby::channels(const Site& centre, const Limits& limits) const {
  const auto shank = std::ranges::equal_range(sorted_, centre.shank, {},
                                              [&](int other) { return sites_[other].shank; });
  const auto ahead = [&](int other) {
    return sites_[other].*longest_side_ - centre.*longest_side_;
  };
  // Walks outwards along the longest side, until that alone puts a channel too far away.
  auto up = std::ranges::lower_bound(shank, 0.0, {}, ahead);
  auto down = up;
  std::priority_queue<std::pair<double, int>> nearest;
  double reach = limits.within;
  while (down != shank.begin() || up != shank.end()) {
    const bool goes_up =
        down == shank.begin() || (up != shank.end() && ahead(*up) < -ahead(down[-1]));
    const int other = goes_up ? *up++ : *--down;
    if (magnitude(ahead(other)) > reach) break;
    const double apart = std::sqrt(squared_distance(centre, sites_[other]));
    if (apart <= limits.beyond || apart > reach) continue;
    nearest.emplace(apart, other);
    if (std::ssize(nearest) > limits.count) nearest.pop();
    if (std::ssize(nearest) == limits.count) reach = nearest.top().first;
  }
  std::vector<std::int32_t> channels;
  for (; !nearest.empty(); nearest.pop()) channels.push_back(nearest.top().second);
  std::ranges::sort(channels);
  return channels;
}

}  // namespace spikefront::detail
