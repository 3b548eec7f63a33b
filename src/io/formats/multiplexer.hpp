#pragma once

namespace spikefront::io::internal {

/// How the converters of a Neuropixels probe take their channels in turn.
struct Multiplexer {
  int slots;   ///< The channels of each converter.
  int cycles;  ///< Conversions in the time of one sample.

  constexpr int slot(int channel) const { return channel / 2 % slots; }

  /// The fraction of a sample by which an acquisition channel is sampled late.
  constexpr double delay(int channel) const { return static_cast<double>(slot(channel)) / cycles; }

  /// The spare cycle converts one slot of the LF band, so a sample of that takes a turn of each.
  constexpr Multiplexer of_lf_band() const { return {slots, slots}; }
};

/// 1.0, NHP, Ultra and Opto, whose thirteenth cycle serves the LF band.
inline constexpr Multiplexer np1_multiplexer{12, 13};

/// 2.0, quad base and NXT.
inline constexpr Multiplexer np2_multiplexer{16, 16};

}  // namespace spikefront::io::internal
