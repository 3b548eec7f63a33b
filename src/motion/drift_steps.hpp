#pragma once

#include <vector>

#include "motion/drift_image.hpp"

namespace spikefront::detail {

/// How far a step has moved the tissue, in µm. It may stretch it too.
struct Offset {
  double shift = 0;
  double slope = 0;

  double at(double depth) const { return shift + slope * depth; }
  /// Where what now lies at `depth` came from.
  double origin_of(double depth) const { return (depth - shift) / (1 + slope); }
  Offset followed_by(const Offset& step) const {
    return {shift + step.at(shift), slope + step.slope * (1 + slope)};
  }

  friend bool operator==(const Offset&, const Offset&) = default;
};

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
