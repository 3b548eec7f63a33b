#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/detail/given.hpp"
#include "spikefront/detail/pimpl.hpp"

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
  /// Linear between the centres, and constant beyond them. 0 if there is no estimate. A spike's
  /// depth less this is where it would lie in tissue that stood still.
  double at(double time, double depth) const;

  friend bool operator==(const Drift&, const Drift&) = default;
};

namespace detail {
class Raster;
}  // namespace detail

/// Estimates the drift from spikes that are given one by one. docs/spikes.md has the method.
///
/// It keeps a raster of at most 8,192 bins by the depths that have spikes, and not the spikes. The
/// result depends on nothing but the spikes and their order.
class DriftEstimator {
 public:
  /// For the times `[start, stop)`, in seconds.
  DriftEstimator(double start, double stop);

  /// `depth` is a triangulated `y` in µm. `amplitude` has any unit and either sign. A spike whose
  /// depth or amplitude is not finite is left out. Refuses a time outside `[start, stop)`.
  void add(double time, double depth, double amplitude, int shank = 0);

  /// The drift of the spikes so far, or the reason that they give none.
  [[nodiscard]] Drift estimate(Context<Host>& context) const;

 private:
  detail::Pimpl<detail::Raster> raster_;
};

/// The same for arrays, over the whole seconds that hold `times`. `shanks` has a number per spike,
/// or is empty for a single shank.
[[nodiscard]] Drift estimate_drift(Context<Host>& context,
                                   detail::Given<Span<const double, Host>> times,
                                   detail::Given<Span<const double, Host>> depths,
                                   detail::Given<Span<const double, Host>> amplitudes,
                                   detail::Given<Span<const std::int32_t, Host>> shanks = {});

}  // namespace spikefront
