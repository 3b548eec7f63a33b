#pragma once

#include <cstdint>
#include <optional>

#include "spikefront/core/context.hpp"
#include "spikefront/core/drift.hpp"
#include "spikefront/detail/given.hpp"
#include "spikefront/detail/pimpl.hpp"

namespace spikefront {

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

  /// For each shank that has spikes so far, its drift or the reason that they give none.
  [[nodiscard]] Motion estimate_motion(Context<Host>& context) const;
  /// The `common_drift` of those.
  [[nodiscard]] Drift estimate(Context<Host>& context) const;

 private:
  detail::Pimpl<detail::Raster> raster_;
};

/// The same for arrays, over the whole seconds that hold `times`. `shanks` has a number per spike,
/// or is empty for a single shank.
[[nodiscard]] Motion estimate_motion(Context<Host>& context,
                                     detail::Given<Span<const double, Host>> times,
                                     detail::Given<Span<const double, Host>> depths,
                                     detail::Given<Span<const double, Host>> amplitudes,
                                     detail::Given<Span<const std::int32_t, Host>> shanks = {});
[[nodiscard]] Drift estimate_drift(Context<Host>& context,
                                   detail::Given<Span<const double, Host>> times,
                                   detail::Given<Span<const double, Host>> depths,
                                   detail::Given<Span<const double, Host>> amplitudes,
                                   detail::Given<Span<const std::int32_t, Host>> shanks = {});

/// The drift of a later recording, as measured from where an earlier one had the tissue at rest.
/// Its `profile` is then the earlier one. Nothing if the two are no more alike than chance would
/// make them. A drift with a profile but no estimate is taken to be steady.
[[nodiscard]] std::optional<Drift> drift_since(const DepthProfile& earlier, Drift later);

}  // namespace spikefront
