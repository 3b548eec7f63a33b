#pragma once

// The estimators of the median that sort or rank every value, for reference.cuh.

#include "common/sort_network.cuh"
#include "reference.cuh"

namespace spikefront::kernels {

/// A thread sorts a small group in registers.
template <int Size>
struct NetworkMedian {
  static constexpr int lanes = 1;
  static constexpr int max_threads = Size <= 16 ? 1024 : 256;

  template <class T>
  __device__ static T estimate(const GroupSample<T>& sample) {
    T values[Size];
    const auto load = [&](auto channel_of) {
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        values[i] = i < sample.size ? sample.row[slot_of(channel_of(i))] : network_padding<T>(i);
      }
    };
    if (sample.members == nullptr) {
      load([](int i) { return i; });
    } else {
      load([&](int i) { return sample.members[i]; });
    }
    return network_median(values, sample.size);
  }
};

/// Each value counts the smaller and the equal ones, which tells it the ranks that it holds.
struct RankCountMedian {
  static constexpr int lanes = warp_size;
  static constexpr int max_threads = 1024;

  template <class T>
  __device__ static T estimate(const GroupSample<T>& sample) {
    T lower = detail::infinity<T>;
    T upper = detail::infinity<T>;
    bool has_nan = false;
    for (int i = lane_index(); i < sample.size; i += warp_size) {
      const T own = sample[i];
      int smaller = 0;
      int equal = 0;
#pragma unroll 8
      for (int j = 0; j < sample.size; ++j) {
        const T other = sample[j];
        smaller += other < own ? 1 : 0;
        equal += other == own ? 1 : 0;
      }
      const auto holds = [&](int rank) { return smaller <= rank && rank < smaller + equal; };
      if (holds((sample.size - 1) / 2)) lower = own;
      if (holds(sample.size / 2)) upper = own;
      has_nan |= detail::is_nan(own);
    }
    if (__any_sync(all_lanes, has_nan) != 0) return detail::not_a_number<T>;
    return detail::median_of_middles(warp_min(lower), warp_min(upper), sample.size);
  }
};

/// A warp sorts the group in its workspace, padded with infinity to a power of two.
struct BitonicMedian {
  static constexpr int lanes = warp_size;
  static constexpr int max_threads = 256;

  __host__ __device__ static int padded_size(int size) {
    int padded = 1;
    while (padded < size) padded *= 2;
    return padded;
  }

  template <class T>
  __device__ static T estimate(const GroupSample<T>& sample) {
    T* const values = sample.workspace;
    const int size = padded_size(sample.size);
    bool has_nan = false;
    __syncwarp();
    for (int i = lane_index(); i < size; i += warp_size) {
      values[i] = i < sample.size ? sample[i] : detail::infinity<T>;
      has_nan |= detail::is_nan(values[i]);
    }
    if (__any_sync(all_lanes, has_nan) != 0) return detail::not_a_number<T>;
    for (int run = 2; run <= size; run *= 2) {
      for (int distance = run / 2; distance > 0; distance /= 2) {
        __syncwarp();
        for (int pair = lane_index(); pair < size / 2; pair += warp_size) {
          const int i = 2 * pair - (pair & (distance - 1));
          const bool ascends = (i & run) == 0;
          put_in_order(values[ascends ? i : i + distance], values[ascends ? i + distance : i]);
        }
      }
    }
    __syncwarp();
    return detail::median_of_middles(values[(sample.size - 1) / 2], values[sample.size / 2],
                                     sample.size);
  }
};

}  // namespace spikefront::kernels
