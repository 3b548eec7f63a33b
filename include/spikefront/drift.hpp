#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace spikefront {

/// How far the tissue has moved along the probe, by time and depth.
struct Drift {
  std::vector<double> times{};   ///< The centre of each bin, in seconds. They ascend evenly.
  std::vector<double> depths{};  ///< The centre of each window, in µm. They ascend.
  /// `[times, depths]`, in µm: positive where spikes lie at larger `y` than they do on average.
  std::vector<double> displacement{};
  std::string why_none{};  ///< If there is no estimate, the reason, for people.

  /// Whether there is no estimate.
  bool empty() const { return displacement.empty(); }
  double operator()(std::size_t bin, std::size_t window) const {
    return displacement[bin * depths.size() + window];
  }

  friend bool operator==(const Drift&, const Drift&) = default;
};

}  // namespace spikefront
