#pragma once

#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/location.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/waveforms.hpp"

namespace spikefront::detail {

struct PlanePoint {
  double x;
  double y;
};

/// For each channel, the good ones on its shank within `radius`; none if it has no position.
ChannelRows good_sites_within(std::vector<Site> sites, double radius);

/// An amplitude is a slot's largest sample less its smallest, or NaN if any is not finite. The
/// rules in positions_rule.inc take sites as offsets from that of the spike's channel, so that
/// `float` is as good at the top of a long probe as at its tip.
template <class T, class Space>
struct PositionsJob {
  Snippets<T, Space> snippets;
  const PlanePoint* sites;
  bool point_source;
  Location<T>* locations;

  /// `found` is relative to the site of `channel`.
  SPIKEFRONT_HD Location<T> on_probe(int channel, Location<T> found) const {
    return {static_cast<T>(sites[channel].x + found.x), static_cast<T>(sites[channel].y + found.y),
            found.z};
  }
};

template <class T>
void run(Context<Host>& context, const PositionsJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const PositionsJob<T, Device>& job);

}  // namespace spikefront::detail
