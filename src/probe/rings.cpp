#include "spikefront/local_reference.hpp"

#include "probe/nearby.hpp"

namespace spikefront {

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
