#include "spikefront/detail/positions.hpp"

#include <algorithm>

#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/probe.hpp"

namespace spikefront::detail {

ChannelRows good_sites_within(const std::vector<Site>& sites, double radius) {
  check_channels("sites", std::ssize(sites));
  std::vector<Point> points;
  std::vector<std::int32_t> shanks;
  std::vector<std::int32_t> placed;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    const Site& site = sites[channel];
    const Point point{site.x, site.y, site.z};
    if (std::ranges::all_of(point, [](double x) { return magnitude(x) < infinity<double>; })) {
      points.push_back(point);
      shanks.push_back(site.shank);
      placed.push_back(channel);
    } else {
      require(!site.good, "sites: channel {} is good, but its position is not finite", channel);
    }
  }
  require(!placed.empty(), "sites: none of the {} has a position", sites.size());

  const ChannelRows near = neighbours_within(points, radius, shanks);
  ChannelRows rows;
  std::vector<std::int32_t> row;
  for (int index = 0; index < near.size(); ++index) {
    while (rows.size() < placed[index]) rows.add_row({});
    row.clear();
    for (const std::int32_t other : near[index]) {
      if (sites[placed[other]].good) row.push_back(placed[other]);
    }
    rows.add_row(row);
  }
  while (rows.size() < std::ssize(sites)) rows.add_row({});
  return rows;
}

}  // namespace spikefront::detail
