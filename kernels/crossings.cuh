#pragma once

#include "common/search.cuh"
#include "spikefront/detail/crossings.hpp"

namespace spikefront::kernels {

/// A sample at or above the release is hot: it may end an up crossing, or start a down crossing.
template <class T>
struct CrossingRule {
  using Sample = T;
  using Value = Crossing;

  detail::CrossingsJob<T, Device> job;
  Traces<const T, Device> scanned = job.traces.slice(job.range);
  T sign = detail::sign_of<T>(job.direction);

  __host__ __device__ Traces<const T, Device> traces() const { return scanned; }
  __device__ T threshold(int channel) const {
    return fmin(job.releases[channel], job.levels[channel]);
  }
  __device__ bool is_hot(T value, T threshold) const { return sign * value >= threshold; }
  __device__ bool is_refused(int /*worker*/, int /*workers*/) const { return false; }

  __device__ T signed_before(int channel, std::int64_t sample) const {
    if (sample > job.traces.first_sample) return sign * job.traces(channel, sample - 1);
    return job.previous == nullptr ? detail::not_a_number<T> : sign * job.previous[channel];
  }

  __device__ void examine(int channel, std::int64_t sample, const Marks& marks) const {
    const T before = signed_before(channel, sample);
    const T value = sign * job.traces(channel, sample);
    const T after = sign * job.traces(channel, lesser(sample + 1, job.range.stop - 1));
    if (detail::crosses_up(before, value, job.levels[channel])) marks.mark(channel, sample);
    if (detail::crosses_down(value, after, job.release(channel))) marks.mark(channel, sample + 1);
  }

  /// The hot half of a down crossing at the range's first sample lies outside the range.
  __device__ void examine_border(int channel, const Marks& marks) const {
    const std::int64_t first = job.range.start;
    if (detail::crosses_down(signed_before(channel, first), sign * job.traces(channel, first),
                             job.release(channel))) {
      marks.mark(channel, first);
    }
  }

  __device__ Crossing value_at(int channel, std::int64_t sample) const {
    return sign * job.traces(channel, sample) >= job.levels[channel] ? Crossing::up
                                                                     : Crossing::down;
  }
};

/// A warp for each interval.
template <class T>
__global__ void find_extrema(const detail::ExtremaJob<T, Device> job) {
  const std::int64_t index = grid_index() / warp_size;
  if (index >= job.intervals.size()) return;
  const Stretch interval = job.intervals[index];
  const SampleRange range = job.readable(interval);
  const T sign = detail::sign_of<T>(job.direction);

  constexpr std::uint64_t none = ~std::uint64_t{0};
  T best = -detail::infinity<T>;
  std::uint64_t best_at = none;
#pragma unroll 8
  for (std::int64_t t = lane_index(); t < range.size(); t += warp_size) {
    const T value = sign * job.traces(interval.channel, range.start + t);
    if (value > best || (value == best && best_at == none)) best = value, best_at = t;
  }
  best_at = warp_min(best == warp_max(best) ? best_at : none);
  if (lane_index() != 0) return;
  if (best_at == none) {
    job.extrema[index] = {interval.start, detail::not_a_number<T>};
  } else {
    const std::int64_t sample = range.start + static_cast<std::int64_t>(best_at);
    job.extrema[index] = {sample, job.traces(interval.channel, sample)};
  }
}

}  // namespace spikefront::kernels
