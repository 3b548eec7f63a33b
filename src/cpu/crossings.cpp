// The rules of `crosses_up` and `crosses_down` on vectors, and the extrema of intervals.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/crossings.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include "cpu/search-inl.hpp"
#include "spikefront/detail/crossings.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// The levels are the level and the release.
template <class T>
struct CrossingRule {
  const CrossingsJob<T, Host>& job;
  T sign;

  std::array<T, 2> levels(int channel) const { return {job.levels[channel], job.release(channel)}; }

  template <class D>
  HWY_INLINE hn::Mask<D> hits(D d, Window<T> window, Levels<D> levels) const {
    const auto before = hn::Mul(hn::Set(d, sign), hn::LoadU(d, window.before));
    const auto now = hn::Mul(hn::Set(d, sign), hn::LoadU(d, window.now));
    return hn::Or(hn::And(hn::Lt(before, levels.first), hn::Le(levels.first, now)),
                  hn::And(hn::Ge(before, levels.second), hn::Gt(levels.second, now)));
  }

  template <class D>
  HWY_INLINE hn::Mask<D> suspects(D d, Window<T> window, Levels<D> levels) const {
    return hits(d, window, levels);
  }

  /// A down crossing ends under the release, which is not above the level.
  Crossing value_at(int channel, std::int64_t sample) const {
    return job.levels[channel] <= sign * job.traces(channel, sample) ? Crossing::up
                                                                     : Crossing::down;
  }

  const T* previous() const { return job.previous; }
};

template <class T>
void execute(Context<Host>& context, const CrossingsJob<T, Host>& job) {
  SampleRange range = job.range;
  if (job.previous == nullptr) range.start = std::max(range.start, job.traces.first_sample + 1);
  search(context, TuningOf<Host>::crossings, job.traces, range,
         CrossingRule<T>{job, sign_of<T>(job.direction)}, job.output);
}

template <class T>
Extremum<T> extremum_of(const ExtremaJob<T, Host>& job, const Stretch& interval) {
  const Full<T> d;
  const T sign = sign_of<T>(job.direction);
  const SampleRange range = job.readable(interval);
  const bool adjoin = job.traces.sample_stride() == 1;
  Extremum<T> best{interval.start, not_a_number<T>};
  for (std::int64_t start = range.start; start < range.stop; start += lanes<T>) {
    if (adjoin && start + lanes<T> <= range.stop) {
      const auto values =
          hn::Mul(hn::Set(d, sign), hn::LoadU(d, &job.traces(interval.channel, start)));
      if (hn::AllTrue(d, hn::Le(values, hn::Set(d, sign * best.value)))) continue;
    }
    for (std::int64_t sample = start; sample < std::min(start + lanes<T>, range.stop); ++sample) {
      const T value = job.traces(interval.channel, sample);
      if (!is_nan(value) && !(sign * value <= sign * best.value)) best = {sample, value};
    }
  }
  return best;
}

template <class T>
void execute(Context<Host>& context, const ExtremaJob<T, Host>& job) {
  const std::int64_t count = job.intervals.size();
  std::int64_t samples = 0;
  for (std::int64_t i = 0; i < count; ++i) samples += job.readable(job.intervals[i]).size();
  Team(context, count, cache_line + samples / count * std::int64_t{sizeof(T)})
      .for_each([&](std::int64_t i, int) { job.extrema[i] = extremum_of(job, job.intervals[i]); });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

constinit const TuningTable TuningOf<Host>::crossings{"crossings", time_major_slabs,
                                                      channel_major_slabs};

}  // namespace spikefront::detail
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(CrossingsJob)
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(ExtremaJob)
#endif
