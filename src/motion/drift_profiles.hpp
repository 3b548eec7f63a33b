#pragma once

#include <functional>
#include <optional>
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

/// Neurons beyond the ends of a shank pile up there, wherever the tissue is. So only the finest
/// pattern is compared: this many rows make a blur of 10 µm.
inline constexpr int step_blur = 6;

/// The pattern of a shank over some bins, with a value for each row of its image.
using Profile = std::vector<float>;

/// The sum of the first few of `bins`, each moved onto the first, so that their drift does not blur
/// it.
Profile profile_of(const DriftImage& image, const std::vector<int>& bins);

/// The step from one profile to the other, if any makes them more alike than chance would. The
/// proof that it takes is less if they are halves of one period.
std::optional<Offset> step_between(Profile earlier, Profile later, bool are_halves,
                                   const std::function<double(int row)>& depth_of);

}  // namespace spikefront::detail
