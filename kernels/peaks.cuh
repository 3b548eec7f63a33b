#pragma once

#include "common/search.cuh"
#include "spikefront/detail/peaks.hpp"

namespace spikefront::kernels {

template <class T>
struct PeakRule {
  using Sample = T;
  using Value = T;

  detail::PeaksJob<T, Device> job;
  Traces<const T, Device> scanned = job.traces.slice(job.range);

  __host__ __device__ Traces<const T, Device> traces() const { return scanned; }
  __device__ T threshold(int channel) const { return job.thresholds[channel]; }
  __device__ bool is_hot(T value, T threshold) const {
    return detail::reaches_threshold(value, threshold, job.polarity);
  }

  /// Whether one of a worker's share of the thresholds is negative or NaN.
  __device__ bool is_refused(int worker, int workers) const {
    bool any = false;
    for (int c = worker; c < job.traces.channels; c += workers) any |= !(threshold(c) >= 0);
    return any;
  }

  __device__ void examine(int channel, std::int64_t sample, const Marks& marks) const {
    const T* const value = &job.traces(channel, sample);
    const std::int64_t stride = job.traces.sample_stride();
    if (detail::is_peak(value[-stride], *value, value[stride], threshold(channel), job.polarity)) {
      marks.mark(channel, sample);
    }
  }

  __device__ void examine_border(int /*channel*/, const Marks& /*marks*/) const {}
  __device__ T value_at(int channel, std::int64_t sample) const {
    return job.traces(channel, sample);
  }
};

}  // namespace spikefront::kernels
