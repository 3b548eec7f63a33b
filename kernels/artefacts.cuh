#pragma once

// One read finds the largest value of each sample. Few are large enough to be looked at further.

#include <cstdint>

#include "common/overlap.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/artefacts.hpp"

namespace spikefront::kernels {

/// The largest of some sizes that are seen in ascending channel, and the first channel to have it.
template <class T>
struct Largest {
  T size = 0;
  int channel = 0;

  __device__ void see(T other, int where) {
    if (other > size) *this = {other, where};
  }
};

/// Enough loads in flight to hide the wait for them.
inline constexpr int searched_per_warp = 8;

/// Time-major. A warp takes a few frames with its lanes across the channels, and then a lane each.
template <class T>
__global__ void flag_artefacts_by_warp(const detail::FlagArtefactsJob<T, Device> job) {
  await_previous_kernel();
  const std::int64_t first = grid_index() / warp_size * searched_per_warp;
  if (first >= job.referenced.samples) return;
  const auto last =
      static_cast<int>(lesser<std::int64_t>(searched_per_warp, job.referenced.samples - first)) - 1;
  const T* const frames = &job.traces(0, job.referenced.first_sample + first);
  Largest<T> largest[searched_per_warp];
#pragma unroll 2
  for (int c = lane_index(); c < job.traces.channels; c += warp_size) {
    const T scale = job.scales[c];
#pragma unroll
    for (int i = 0; i < searched_per_warp; ++i) {
      largest[i].see(detail::magnitude(frames[lesser(i, last) * job.traces.pitch + c]) * scale, c);
    }
  }
  Largest<T> own;
#pragma unroll
  for (int i = 0; i < searched_per_warp; ++i) {
    const T peak = warp_max(largest[i].size);
    const std::uint32_t channel =
        warp_min(largest[i].size == peak ? static_cast<std::uint32_t>(largest[i].channel) : ~0U);
    if (lane_index() == i) own = {peak, static_cast<int>(channel)};
  }
  if (lane_index() <= last)
    job.flag(job.referenced.first_sample + first + lane_index(), own.size, own.channel);
}

inline constexpr int searching_warps = 4;
inline constexpr int searching_threads = searching_warps * warp_size;

/// Channel-major. The lanes lie along time, and a block's warps share out the channels.
template <class T>
__global__ __launch_bounds__(searching_threads) void flag_artefacts_by_block(
    const detail::FlagArtefactsJob<T, Device> job) {
  __shared__ T sizes[searching_warps][warp_size];
  __shared__ int channels[searching_warps][warp_size];
  await_previous_kernel();
  const std::int64_t sample =
      job.referenced.first_sample + std::int64_t{blockIdx.x} * warp_size + lane_index();
  const bool exists = job.referenced.range().contains(sample);
  const int share = (job.traces.channels + searching_warps - 1) / searching_warps;
  const int stop = exists ? lesser((warp_index() + 1) * share, job.traces.channels) : 0;
  Largest<T> largest;
#pragma unroll 16
  for (int c = warp_index() * share; c < stop; ++c) largest.see(job.size_at(c, sample), c);
  sizes[warp_index()][lane_index()] = largest.size;
  channels[warp_index()][lane_index()] = largest.channel;
  __syncthreads();
  if (warp_index() > 0 || !exists) return;
  for (int warp = 1; warp < searching_warps; ++warp)
    largest.see(sizes[warp][lane_index()], channels[warp][lane_index()]);
  job.flag(sample, largest.size, largest.channel);
}

/// A thread for each flag.
template <class Job>
__global__ void mark_artefacts(const Job job) {
  await_previous_kernel();
  if (grid_index() < job.sources.size()) job.mark_about(job.sources.start + grid_index());
}

}  // namespace spikefront::kernels
