// The rule of `is_peak`, on vectors.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/peaks.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include "cpu/search-inl.hpp"
#include "spikefront/detail/peaks.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// The levels are the value that a positive peak must reach, and that for a negative one. Nothing
/// reaches NaN.
template <class T>
struct PeakRule {
  const PeaksJob<T, Host>& job;

  std::array<T, 2> levels(int channel) const {
    const T threshold =
        job.thresholds[channel] == infinity<T> ? not_a_number<T> : job.thresholds[channel];
    return {job.polarity == Polarity::negative ? not_a_number<T> : threshold,
            job.polarity == Polarity::positive ? not_a_number<T> : -threshold};
  }

  template <class D>
  HWY_INLINE hn::Mask<D> suspects(D d, Window<T> window, Levels<D> levels) const {
    const auto now = hn::LoadU(d, window.now);
    return hn::Or(hn::Ge(now, levels.first), hn::Le(now, levels.second));
  }

  template <class D>
  HWY_INLINE hn::Mask<D> hits(D d, Window<T> window, Levels<D> levels) const {
    const auto before = hn::LoadU(d, window.before);
    const auto now = hn::LoadU(d, window.now);
    const auto after = hn::LoadU(d, window.after);
    return hn::Or(
        hn::And(hn::Ge(now, levels.first), hn::And(hn::Lt(before, now), hn::Ge(now, after))),
        hn::And(hn::Le(now, levels.second), hn::And(hn::Gt(before, now), hn::Le(now, after))));
  }

  T value_at(int channel, std::int64_t sample) const { return job.traces(channel, sample); }

  /// The first sample is never in the range, so this is not read.
  const T* previous() const { return job.traces.data; }
};

template <class T>
void execute(Context<Host>& context, const PeaksJob<T, Host>& job) {
  search(context, TuningOf<Host>::peaks, job.traces, job.range, PeakRule<T>{job}, job.output);
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

constinit const TuningTable TuningOf<Host>::peaks{"peaks", time_major_slabs, channel_major_slabs};

}  // namespace spikefront::detail
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(PeaksJob)
#endif
