#pragma once

namespace spikefront::io::internal {

/// How the converters of a Neuropixels probe take their channels in turn.
struct Multiplexer {
  int slots;   ///< The channels of each converter.
  int cycles;  ///< Conversions in the time of one sample.

  /// The fraction of a sample by which an acquisition channel is sampled late.
  constexpr double delay(int channel) const {
    return static_cast<double>(channel / 2 % slots) / cycles;  // NOLINT(*-integer-division)
  }
};

/// 1.0, NHP, Ultra and Opto, whose thirteenth cycle serves the LF band.
inline constexpr Multiplexer np1_multiplexer{12, 13};

/// 2.0, quad base and NXT.
inline constexpr Multiplexer np2_multiplexer{16, 16};

}  // namespace spikefront::io::internal
