#pragma once

#include <vector>

namespace spikefront {

/// The weights of a FIR filter, on the host. The default is no filter.
struct Taps {
  /// Rows of `length` values: one that all channels share, or one for each channel.
  std::vector<double> weights{};
  int length = 0;  ///< From 1 to 256.
  int origin = 0;  ///< The tap that weighs the output's own sample. Those before it look back.

  bool empty() const { return weights.empty(); }

  friend bool operator==(const Taps&, const Taps&) = default;
};

}  // namespace spikefront
