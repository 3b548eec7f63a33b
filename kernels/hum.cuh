#pragma once

// The pilot reads a few channels, and the match a few thousand values. Only the subtraction passes
// over the traces, with the cycles in cache.

#include <cstdint>

#include "common/overlap.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/hum.hpp"

namespace spikefront::kernels {

/// A thread for each sample.
template <class T>
__global__ void project_pilot(const detail::HumPilotJob<T, Device> job) {
  await_previous_kernel();
  if (grid_index() < job.samples.size()) job.project(job.samples.start + grid_index());
}

/// A thread block for each block of the pilot, with a thread for each bin and then for each lag.
template <class T>
__global__ __launch_bounds__(detail::most_hum_bins) void match_hum(
    const detail::HumPhaseJob<T, Device> job) {
  __shared__ T model[2 * detail::most_hum_bins];
  __shared__ T folded[detail::most_hum_bins];
  __shared__ T scores[detail::most_hum_bins];
  await_previous_kernel();
  const std::int64_t block = job.block(blockIdx.x);
  if (!job.is_due(block)) return;
  const int own = thread_index();
  model[own] = model[own + job.bins] = job.model[own];
  folded[own] = job.fold(block, own);
  __syncthreads();

  T score = 0;
#pragma unroll 8
  for (int bin = 0; bin < job.bins; ++bin)
    score = detail::fused(folded[bin], model[bin + own], score);
  scores[own] = score;
  __syncthreads();
  if (own == 0) job.conclude(block, folded, scores);
}

inline constexpr int hum_threads = 256;
/// Of a thread block. Short enough that a live chunk has several, and long enough for whole lines.
inline constexpr int hum_frames = 16;
inline constexpr int hum_samples_in_a_row = 128;

/// A thread block takes `Samples` samples of every channel, with its lanes along the rows.
template <class T, bool TimeMajor, int Samples = TimeMajor ? hum_frames : hum_samples_in_a_row>
__global__ __launch_bounds__(hum_threads) void subtract_hum(
    const detail::SubtractHumJob<T, Device> job) {
  constexpr int in_flight = 4;
  __shared__ detail::HumTaps<T> all_taps[Samples];
  await_previous_kernel();
  const std::int64_t first = std::int64_t{blockIdx.x} * Samples;
  const auto samples = static_cast<int>(lesser<std::int64_t>(Samples, job.input.samples - first));
  if (thread_index() < samples) {
    const std::int64_t t = job.input.first_sample + first + thread_index();
    all_taps[thread_index()] = job.taps(job.track.line(job.track.block_of(t)), t);
  }
  __syncthreads();

  // The threads of one sample: a warp across the channels, or a few that are a row apart.
  constexpr int team = TimeMajor ? warp_size : hum_threads / Samples;
  const int member = TimeMajor ? lane_index() : thread_index() / Samples;
  for (int i = TimeMajor ? warp_index() : thread_index() % Samples; i < samples;
       i += hum_threads / team) {
    const detail::HumTaps<T> taps = all_taps[i];
    const auto place = [](const auto& view, int channel, std::int64_t index) {
      return view.data + (TimeMajor ? index * view.pitch + channel : channel * view.pitch + index);
    };
    // The output may be the input, so the compiler would not start a load before the last store.
    for (int start = member; start < job.input.channels; start += in_flight * team) {
      T values[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        const int c = start + k * team < job.input.channels ? start + k * team : start;
        values[k] = taps.subtract_from(*place(job.input, c, first + i),
                                       __ldg(place(job.cycle, c, taps.point)),
                                       __ldg(place(job.cycle, c, taps.point + 1)));
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        const int c = start + k * team;
        if (c < job.input.channels) *place(job.output, c, first + i) = values[k];
      }
    }
  }
}

}  // namespace spikefront::kernels
