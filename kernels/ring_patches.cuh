#pragma once

// The medians of long rings. Those of neighbouring channels share most of their values, so their
// medians lie close together in the order of all those values. A warp takes one sample of a patch,
// with a lane for each ring. From a pivot near the middle it walks through the values, upwards and
// then downwards, until every ring has met its own middle.

#include <cstdint>

#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/local_reference.hpp"

namespace spikefront::kernels {

using detail::RingPatch;
static_assert(RingPatch::most_channels == warp_size);

inline constexpr int patch_warps = 8;
inline constexpr int patch_threads = patch_warps * warp_size;

/// An input's value as an integer that ascends with it, and the rings that have it.
template <class T>
struct alignas(2 * sizeof(T)) HeldInput {
  Bits<T> key;
  std::uint32_t holders;
};

/// A block's shared memory, where a lane has `PerLane` of a patch's inputs.
template <class T, int PerLane>
struct PatchTile {
  static constexpr int samples = sizeof(T) == 4 ? 32 : 8;
  static constexpr int inputs = PerLane * warp_size;

  /// Each lane's inputs in ascending order, between two that are beyond all values.
  HeldInput<T> ordered[patch_warps][PerLane + 2][warp_size];
  T values[samples][inputs + 1];
  T medians[samples][warp_size + 1];
};

/// One lane's ring, and its share of the inputs.
template <class T, int PerLane>
class PatchLane {
 public:
  __device__ PatchLane(const RingPatch& patch, HeldInput<T>* ordered)
      : ordered_(ordered + lane_index()) {
    int used = 0;
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      holders_[i] = patch.holders[i * warp_size + lane_index()];
      members_[i] = patch.members[i][lane_index()];
      size_ += __popc(members_[i]);
      used += holders_[i] != 0 ? 1 : 0;
    }
    share_ = 1 / static_cast<T>(greater(warp_sum(used), 1));
    ordered_[0] = {0, 0};
    ordered_[std::int64_t{PerLane + 1} * warp_size] = {~Bits<T>{0}, 0};
  }

  /// Of the lane's ring, and 0 if that is empty.
  __device__ T median(const T* inputs) {
    T values[PerLane];
    Bits<T> keys[PerLane];
    T sum = 0;
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      values[i] = inputs[i * warp_size + lane_index()];
      keys[i] = holders_[i] != 0 ? to_ordered(values[i]) : ~Bits<T>{0};
      sum += values[i];
    }
    put_in_order(keys);
    sum = warp_sum(sum);
    const bool has_nan =
        detail::is_nan(sum) && members_that([&](int i) { return detail::is_nan(values[i]); }) > 0;
    const bool has_middle = size_ > 0 && !has_nan;

    // Any pivot gives the same answer.
    const Bits<T> pivot = to_ordered(sum * share_);
    const int below = members_that([&](int i) { return keys[i] < pivot; });
    const HeldInput<T>* split = ordered_;
#pragma unroll
    for (const Bits<T> key : keys) split += key < pivot ? warp_size : 0;

    // The upper middle has the rank `size_ / 2`, and an even ring needs the member below it too.
    const int to_upper = size_ / 2 - below;
    Bits<T> lower = 0;
    Bits<T> upper = 0;
    walk<1>(split + warp_size, has_middle ? to_upper : -1, 0, lower, upper);
    walk<-1>(split, has_middle ? -to_upper : -1, size_ % 2, upper, lower);
    if (!has_middle) return has_nan ? detail::not_a_number<T> : 0;
    return detail::median_of_middles(from_ordered<T>(lower), from_ordered<T>(upper), size_);
  }

 private:
  /// How many of the ring's inputs meet a condition, which each lane tries on its own.
  template <class Holds>
  __device__ int members_that(Holds holds) const {
    int count = 0;
#pragma unroll
    for (int i = 0; i < PerLane; ++i)
      count += __popc(__ballot_sync(all_lanes, holds(i)) & members_[i]);
    return count;
  }

  __device__ void put_in_order(const Bits<T> (&keys)[PerLane]) const {
    int places[PerLane] = {};
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
#pragma unroll
      for (int other = i + 1; other < PerLane; ++other)
        keys[other] < keys[i] ? ++places[i] : ++places[other];
      ordered_[(places[i] + 1) * warp_size] = {keys[i], holders_[i]};
    }
  }

  /// Goes on from each lane's `next` input. The ring's member after `to_pass` others is `last`,
  /// unless one is `spared`. Of the two keys, one that the walk does not reach stays as it is.
  template <int Direction>
  __device__ static void walk(const HeldInput<T>* next, int to_pass, int spared,
                              Bits<T>& second_last, Bits<T>& last) {
    const unsigned own_bit = 1U << lane_index();
    HeldInput<T> head = *next;
    while (__any_sync(all_lanes, to_pass >= spared) != 0) {
      const Bits<T> key = Direction > 0 ? warp_min(head.key) : warp_max(head.key);
      const int owner =
          warp_size - 1 - __clz(static_cast<int>(__ballot_sync(all_lanes, head.key == key)));
      const unsigned holders = __shfl_sync(all_lanes, head.holders, owner);
      if (lane_index() == owner) head = *(next += Direction * warp_size);
      if (to_pass == 1) second_last = key;
      if (to_pass == 0) last = key;
      if ((holders & own_bit) != 0) --to_pass;
    }
  }

  HeldInput<T>* ordered_;
  std::uint32_t holders_[PerLane];
  std::uint32_t members_[PerLane];
  int size_ = 0;
  T share_;  ///< Of each input in their mean.
};

/// Calls `visit(row, sample)` for each of a tile's values, with a warp on values that adjoin.
template <int Rows, int Samples, class Visit>
__device__ void for_each_in_tile(bool is_time_major, Visit visit) {
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < Rows * Samples; i += patch_threads) {
    visit(static_cast<int>(is_time_major ? i % Rows : i / Samples),
          static_cast<int>(is_time_major ? i / Rows : i % Samples));
  }
}

template <class T, int PerLane>
__global__ __launch_bounds__(patch_threads) void subtract_patch_medians(
    const detail::LocalReferenceJob<T, Device> job) {
  using Tile = PatchTile<T, PerLane>;
  Tile& tile = *dynamic_shared<Tile>();
  const RingPatch& patch = job.patches.patches[blockIdx.x % job.patches.count];
  const std::int64_t start = std::int64_t{blockIdx.x / job.patches.count} * Tile::samples;
  const auto samples =
      static_cast<int>(lesser<std::int64_t>(Tile::samples, job.input.samples - start));
  const bool is_time_major = job.input.is_time_major();

  for_each_in_tile<Tile::inputs, Tile::samples>(is_time_major, [&](int row, int t) {
    const int channel = __ldg(&patch.inputs[row]);
    tile.values[t][row] = channel >= 0 && t < samples ? __ldg(&job.input(channel, start + t)) : 0;
  });
  PatchLane<T, PerLane> lane(patch, &tile.ordered[warp_index()][0][0]);
  __syncthreads();
  // The shuffle tells the compiler that a warp's lanes stay together.
  for (int t = __shfl_sync(all_lanes, warp_index(), 0); t < samples; t += patch_warps)
    tile.medians[t][lane_index()] = lane.median(tile.values[t]);
  __syncthreads();
  for_each_in_tile<warp_size, Tile::samples>(is_time_major, [&](int row, int t) {
    const int channel = __ldg(&patch.channels[row]);
    if (channel >= 0 && t < samples)
      job.output(channel, start + t) = __ldg(&job.input(channel, start + t)) - tile.medians[t][row];
  });
}

}  // namespace spikefront::kernels
