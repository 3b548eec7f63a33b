#pragma once

#include <cstdint>

#include "common/warp.cuh"
#include "spikefront/detail/blanking.hpp"

namespace spikefront::kernels {

/// Enough loads in flight to hide the wait for them, and few enough for a live chunk to be quick.
inline constexpr int frames_per_warp = 8;

/// Time-major. A warp takes a few frames, with its lanes across the columns.
template <class In>
__global__ void flag_frames_by_warp(const detail::FlagFramesJob<In, Device> job) {
  const Traces<const In, Device>& stored = job.stored;
  const std::int64_t first = grid_index() / warp_size * frames_per_warp;
  if (first >= stored.samples) return;
  const int last =
      static_cast<int>(lesser<std::int64_t>(frames_per_warp, stored.samples - first)) - 1;
  const In* const frames = stored.data + first * stored.pitch;
  int railed[frames_per_warp] = {};
#pragma unroll 2
  for (int c = lane_index(); job.lowest != nullptr && c < stored.channels; c += warp_size) {
    const In lowest = job.lowest[c];
    const In highest = job.highest[c];
#pragma unroll
    for (int i = 0; i < frames_per_warp; ++i) {
      const In value = frames[lesser(i, last) * stored.pitch + c];
      railed[i] += value < lowest || value > highest ? 1 : 0;
    }
  }
  int own = 0;
#pragma unroll
  for (int i = 0; i < frames_per_warp; ++i) {
    const int total = warp_sum(railed[i]);
    if (lane_index() == i) own = total;
  }
  if (lane_index() <= last) job.flag(stored.first_sample + first + lane_index(), own);
}

/// Channel-major. A thread for each frame.
template <class In>
__global__ void flag_frames_by_thread(const detail::FlagFramesJob<In, Device> job) {
  if (grid_index() >= job.stored.samples) return;
  int railed = 0;
  const int columns = job.lowest == nullptr ? 0 : job.stored.channels;
#pragma unroll 8
  for (int c = 0; c < columns; ++c) {
    const In value = job.stored.data[c * job.stored.pitch + grid_index()];
    railed += int{value < job.lowest[c]} | int{value > job.highest[c]};
  }
  job.flag(job.stored.first_sample + grid_index(), railed);
}

/// A thread for each sample.
template <class Job>
__global__ void mark_blanks(const Job job) {
  if (grid_index() >= job.mask.samples) return;
  job.mask.data[grid_index()] = job.mark(job.mask.first_sample + grid_index());
}

/// A thread for each sample. Time-major rows are written by the whole warp.
template <class T>
__global__ void blank_samples(const detail::BlankJob<T, Device> job) {
  const std::int64_t sample = job.traces.first_sample + grid_index();
  const bool blanked = detail::is_blanked(job.mask, sample);
  if (!job.traces.is_time_major()) {
    for (int c = 0; blanked && c < job.traces.channels; ++c) job.traces(c, sample) = 0;
    return;
  }
  for (unsigned left = __ballot_sync(all_lanes, blanked); left != 0; left &= left - 1) {
    T* const row = &job.traces(0, sample - lane_index() + __ffs(static_cast<int>(left)) - 1);
    for (int c = lane_index(); c < job.traces.channels; c += warp_size) row[c] = 0;
  }
}

}  // namespace spikefront::kernels
