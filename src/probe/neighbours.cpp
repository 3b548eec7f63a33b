// The tables that list, for each channel, some of the sites about it.

#include <algorithm>

#include "probe/nearby.hpp"
#include "spikefront/detail/positions.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/probe.hpp"
#include "support/finite.hpp"

namespace spikefront {
namespace {

ChannelRows rows_within(const std::vector<Site>& sites, double radius, bool with_own_site) {
  detail::require(radius >= 0, "radius is {}, but must be 0 or more", radius);
  const detail::Nearby nearby(sites);
  ChannelRows rows;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    std::vector<std::int32_t> row = nearby.channels(channel, {.within = radius});
    if (with_own_site && !sites[channel].good) {
      row.insert(std::ranges::lower_bound(row, channel), channel);
    }
    rows.add_row(row);
  }
  return rows;
}

}  // namespace

ChannelRows neighbours_within(const std::vector<Site>& sites, double radius) {
  return rows_within(sites, radius, true);
}

ChannelRows detail::good_sites_within(std::vector<Site> sites, double radius) {
  for (Site& site : sites) {
    const bool is_placed = is_finite(site.x) && is_finite(site.y) && is_finite(site.z);
    if (!site.good && !is_placed) site = {.shank = INT32_MIN, .good = false};
  }
  return rows_within(sites, radius, false);
}

ChannelRows rings_about(const std::vector<Site>& sites, double inner, double outer) {
  constexpr int least_ring = 5;
  detail::require(inner >= 0 && inner < outer,
                  "a ring goes from {} to {}, but needs 0 <= inner < outer", inner, outer);
  const detail::Nearby nearby(sites);
  ChannelRows rows;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    std::vector<std::int32_t> ring;
    if (sites[channel].good) {
      ring = nearby.channels(channel, {.beyond = inner, .within = outer});
      if (std::ssize(ring) < least_ring) {
        ring = nearby.channels(channel, {.beyond = inner, .count = least_ring});
      }
    }
    rows.add_row(ring);
  }
  return rows;
}

}  // namespace spikefront
