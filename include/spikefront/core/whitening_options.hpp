#pragma once

namespace spikefront {

/// The channels that each one is whitened against. They are good and on its shank, and include it.
struct WhiteningOptions {
  int nearest = 32;  ///< How many, or all if there are fewer. The lower channel wins a tie.
  /// If above 0, takes the place of `nearest`: all within this many µm. Infinity is the shank.
  double radius = 0;
};

}  // namespace spikefront
