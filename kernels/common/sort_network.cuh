#pragma once

// The median of a few values in one thread's registers.

#include "spikefront/detail/math.hpp"
#include "spikefront/detail/reference.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

/// Whether `put_in_order` makes both values NaN if one is, so that a NaN reaches the middle.
#if __CUDA_ARCH__ >= 800
template <class T>
inline constexpr bool order_spreads_nan = sizeof(T) == 4;
#else
template <class T>
inline constexpr bool order_spreads_nan = false;
#endif

template <class T>
__device__ void put_in_order(T& first, T& second) {
  if constexpr (order_spreads_nan<T>) {
    const T a = first;
    const T b = second;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(first) : "f"(a), "f"(b));
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(second) : "f"(a), "f"(b));
  } else if constexpr (sizeof(T) == 4) {
    const T least = fmin(first, second);
    second = fmax(first, second);
    first = least;
  } else {
    // There is no instruction for the lesser of two doubles, so one comparison serves both.
    const T least = lesser(first, second);
    second = second < first ? first : second;
    first = least;
  }
}

/// Batcher's odd-even merge sort, from the stage that merges runs of `Run` at `Distance`.
template <int Run = 1, int Distance = 1, class T, int Size>
__device__ __forceinline__ void sort_network(T (&values)[Size]) {
#pragma unroll
  for (int i = Distance % Run; i + Distance < Size; ++i) {
    if ((i - Distance % Run) % (2 * Distance) < Distance &&
        i / (2 * Run) == (i + Distance) / (2 * Run)) {
      put_in_order(values[i], values[i + Distance]);
    }
  }
  if constexpr (Distance > 1) {
    sort_network<Run, Distance / 2>(values);
  } else if constexpr (2 * Run < Size) {
    sort_network<2 * Run, 2 * Run>(values);
  }
}

/// What fills a place that has no value. Both infinities in turn keep the middle at a fixed place,
/// so the compiler drops every exchange that does not lead there.
template <class T>
__device__ T network_padding(int place) {
  return place % 2 == 1 ? detail::infinity<T> : -detail::infinity<T>;
}

/// The median of the first `count` values, which `network_padding` follows.
template <class T, int Size>
__device__ __forceinline__ T network_median(T (&values)[Size], int count) {
  bool has_nan = false;
#pragma unroll
  for (int i = 0; i < Size; ++i) has_nan |= !order_spreads_nan<T> && detail::is_nan(values[i]);
  sort_network(values);
  const T lower = values[Size / 2 - 1];
  const T upper = count % 2 == 1 ? lower : values[Size / 2];
  return has_nan ? detail::not_a_number<T> : detail::median_of_middles(lower, upper, count);
}

}  // namespace spikefront::kernels
