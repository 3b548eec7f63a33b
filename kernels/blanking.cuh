#pragma once

// One read flags each frame, and a glance at every millisecond flags the shanks that stand still. A
// thread for each sample then widens the flags into a mask.

#include <cstdint>

#include "common/overlap.cuh"
#include "common/pack.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/blanking.hpp"

namespace spikefront::kernels {

/// Enough loads in flight to hide the wait for them, and few enough for a live chunk to be quick.
inline constexpr int frames_per_warp = 8;

template <class In>
__device__ int is_clipped(In value, In lowest, In highest) {
  return int{value < lowest} | int{value > highest};
}

/// Time-major. A warp takes a few frames, with its lanes across the columns. The frames lie a
/// pack's size apart, so that their packs start at the same columns whatever the pitch.
template <class In>
__global__ void flag_frames_by_warp(const detail::FlagFramesJob<In, Device> job) {
  constexpr int pack = pack_size<In>;
  const Traces<const In, Device>& stored = job.frames;
  const std::int64_t warp = grid_index() / warp_size;
  const std::int64_t first = warp / pack * pack * frames_per_warp + warp % pack;
  if (first >= stored.samples) return;
  const auto last = static_cast<int>(
      lesser<std::int64_t>(frames_per_warp - 1, (stored.samples - 1 - first) / pack));
  const In* const frames = stored.data + first * stored.pitch;
  int clipped[frames_per_warp] = {};
  const auto count = [&]<int Width>(int column) {
    Pack<In, Width> values[frames_per_warp];
#pragma unroll
    for (int i = 0; i < frames_per_warp; ++i) {
      values[i] = Pack<In, Width>::load(frames + lesser(i, last) * pack * stored.pitch + column);
    }
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      const In lowest = job.lowest[column + j];
      const In highest = job.highest[column + j];
#pragma unroll
      for (int i = 0; i < frames_per_warp; ++i)
        clipped[i] += is_clipped(values[i][j], lowest, highest);
    }
  };
  const int columns = job.lowest == nullptr ? 0 : stored.channels;
  const int head = lesser(columns, (pack - misalignment(frames)) % pack);
  const int packed = (columns - head) / pack * pack;
  if (lane_index() < columns - packed) {
    count.template operator()<1>(lane_index() < head ? lane_index() : packed + lane_index());
  }
  for (int c = lane_index() * pack; c < packed; c += warp_size * pack) {
    count.template operator()<pack>(head + c);
  }
  int own = 0;
#pragma unroll
  for (int i = 0; i < frames_per_warp; ++i) {
    const int total = warp_sum(clipped[i]);
    if (lane_index() == i) own = total;
  }
  if (lane_index() <= last) job.flag(stored.first_sample + first + lane_index() * pack, own);
}

inline constexpr int flag_warps = 8;
inline constexpr int flag_threads = flag_warps * warp_size;

/// The lanes lie along time with `Width` frames each, and the warps share out the columns.
template <int Width, class In>
__device__ void flag_adjoining_frames(const detail::FlagFramesJob<In, Device>& job,
                                      std::int64_t first) {
  constexpr int frames = warp_size * Width;
  static_assert(Width <= flag_warps, "each frame needs a thread to flag it");
  __shared__ int counts[flag_warps][frames];
  const Traces<const In, Device>& stored = job.frames;
  const int own = lane_index() * Width;
  const int columns = job.lowest == nullptr || first + own >= stored.samples ? 0 : stored.channels;
  int clipped[Width] = {};
#pragma unroll 8
  for (int c = warp_index(); c < columns; c += flag_warps) {
    const auto values = Pack<In, Width>::load(stored.data + c * stored.pitch + first + own);
#pragma unroll
    for (int i = 0; i < Width; ++i)
      clipped[i] += is_clipped(values[i], job.lowest[c], job.highest[c]);
  }
#pragma unroll
  for (int i = 0; i < Width; ++i) counts[warp_index()][own + i] = clipped[i];
  __syncthreads();

  if (thread_index() >= frames || first + thread_index() >= stored.samples) return;
  int total = 0;
  for (const auto& of_warp : counts) total += of_warp[thread_index()];
  job.flag(stored.first_sample + first + thread_index(), total);
}

/// Channel-major. The first `packed` blocks load whole packs, and the others single values.
template <class In>
__global__ __launch_bounds__(flag_threads) void flag_frames_by_block(
    const detail::FlagFramesJob<In, Device> job, std::int64_t packed) {
  constexpr int pack = pack_size<In>;
  const std::int64_t block = blockIdx.x;
  if (block < packed) return flag_adjoining_frames<pack>(job, block * pack * warp_size);
  flag_adjoining_frames<1>(job, (packed * pack + block - packed) * warp_size);
}

/// A warp for each shank at each probe. Those that write to one flag write the same value.
template <class In>
__global__ void flag_still_shanks(const detail::StillShanksJob<In, Device> job) {
  await_previous_kernel();
  const std::int64_t warp = grid_index() / warp_size;
  const std::int64_t t = job.probe(warp / job.shanks.count);
  const auto shank = static_cast<int>(warp % job.shanks.count);
  if (!job.looks_at(t)) return;
  // Half of the columns are no majority, so the other half mostly clears the shank.
  const int some = warp_sum(job.votes(shank, t, lane_index(), 2 * warp_size));
  if (some == 0) return;
  const int others = warp_sum(job.votes(shank, t, warp_size + lane_index(), 2 * warp_size));
  if (lane_index() == 0) job.flag(shank, t, some + others);
}

/// A thread for each sample. Most blocks are far from any flag, and need not look about each.
template <class Job>
__global__ void mark_blanks(const Job job) {
  await_previous_kernel();
  const std::int64_t sample = job.mask.first_sample + grid_index();
  const std::int64_t first = sample - thread_index();
  const BlankMask<Device> near = job.flags_near({first, first + block_threads()});
  int flags = 0;
  for (int i = thread_index(); i < near.samples; i += block_threads()) flags |= near.data[i];
  int nearby = 0;
  for (int bit = 1; bit <= detail::FrameFlag::still; bit *= 2) {
    if (__syncthreads_or(flags & bit) != 0) nearby |= bit;
  }
  if (grid_index() < job.mask.samples) job.mask.data[grid_index()] = job.mark(sample, nearby);
}

/// A thread for each sample. Time-major rows are written by the whole warp.
template <class T>
__global__ void blank_samples(const detail::BlankJob<T, Device> job) {
  await_previous_kernel();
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
