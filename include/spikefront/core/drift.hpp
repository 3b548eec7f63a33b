#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace spikefront {

/// The fine pattern of a shank's spikes in depth, by which its tissue is known again later.
struct DepthProfile {
  static constexpr double step = 2;  ///< From one value to the next, in µm.

  double bottom = 0;  ///< The depth of the first value, in µm.
  std::vector<float> values{};

  friend bool operator==(const DepthProfile&, const DepthProfile&) = default;
};

/// How far the tissue has moved along a shank, by time and depth.
struct Drift {
  std::vector<double> times{};   ///< The centre of each bin, in seconds. They ascend.
  std::vector<double> depths{};  ///< The centre of each window, in µm. They ascend.
  /// `[times, depths]`, in µm: positive where spikes lie at larger `y` than they do on average.
  std::vector<double> displacement{};
  std::string why_none{};  ///< If there is no estimate, the reason, for people.
  /// The times at which the spikes before could not be matched with those after. How far the tissue
  /// moved there is unknown, and `displacement` merely runs on level.
  std::vector<double> unmatched{};
  DepthProfile profile{};  ///< Of the tissue at rest. A shank with no estimate may have one too.

  /// Whether there is no estimate.
  bool empty() const { return displacement.empty(); }
  double operator()(std::size_t bin, std::size_t window) const {
    return displacement[bin * depths.size() + window];
  }
  /// Linear between the centres, and constant beyond them. 0 if there is no estimate. A spike's
  /// depth less this is where it would lie in tissue that stood still.
  double at(double time, double depth) const;

  friend bool operator==(const Drift&, const Drift&) = default;
};

/// The drift of each shank, by its number.
using Motion = std::map<int, Drift>;

/// The mean of the shanks that have an estimate, if they agree within 5 µm; or else the reason that
/// there is none. They must have the same `times`.
[[nodiscard]] Drift common_drift(const Motion& motion);

/// The motion with each step of 10 µm or more across a join taken at once, at the join. `joins` are
/// samples, and ascend. Refuses a drift that does not have a finite value for each time and depth.
[[nodiscard]] Motion stepped_at(const std::vector<std::int64_t>& joins, double sample_rate,
                                Motion motion);

}  // namespace spikefront
