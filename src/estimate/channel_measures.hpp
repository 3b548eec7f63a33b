#pragma once

// What one window shows of each channel's health.

#include <cstdint>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "support/views.hpp"

namespace spikefront::detail {

/// Something that is counted or summed for each sign.
struct BySign {
  double up = 0;
  double down = 0;

  void operator+=(BySign other) { *this = {up + other.up, down + other.down}; }
};

/// One channel in one window. Noise is that between spikes: the lower quartile over pieces of 2 ms.
struct ChannelMeasures {
  bool is_stuck = false;
  double noise = 0;
  double own_noise = 0;  ///< Without what it has of the signal that the channels share.
  BySign large;          ///< The samples beyond six times its noise.
  BySign pops;           ///< The large deflections that the sites beside it lack.
  BySign pop_heights;    ///< Their sum.
};

/// Spikes go mostly one way, and noise and pops both.
inline bool are_spikes(BySign large) {
  return magnitude(large.up - large.down) > 10 + (large.up + large.down) / 3;
}

/// Fills in `channels`, which say already which are stuck. The traces are filtered, not referenced,
/// and time-major. `beside` has for each channel the others that any of its neurons would reach.
template <class T>
void measure_channels(Context<Host>& context, View<const T> traces, std::int64_t piece_length,
                      const ChannelRows& beside, std::vector<ChannelMeasures>& channels);

}  // namespace spikefront::detail
