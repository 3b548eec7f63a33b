#pragma once

#include <vector>

#include "motion/drift_profiles.hpp"

namespace spikefront::detail {

/// The sudden movements of a shank, which are too large to be followed from bin to bin.
struct Steps {
  std::vector<Offset> offsets;  ///< For each bin, since the first.
  /// For each bin. Those of different groups could not be matched with each other.
  std::vector<int> groups;
};

Steps find_steps(Context<Host>& context, const Strips& strips, const Raster& raster);

/// The spikes where they would lie without the steps.
Strips without_steps(const Strips& strips, const Steps& steps);

}  // namespace spikefront::detail
