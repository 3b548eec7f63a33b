#pragma once

// Reductions over a whole warp. Every lane calls them, and every lane gets the result.

#include <cstdint>

#include "ordered.cuh"

namespace spikefront::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_threads() { return static_cast<int>(blockDim.x); }
__device__ inline int lane_index() { return thread_index() % warp_size; }
__device__ inline int warp_index() { return thread_index() / warp_size; }
__device__ inline std::int64_t grid_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline std::int64_t grid_threads() { return std::int64_t{gridDim.x} * blockDim.x; }

template <class T>
__host__ __device__ constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
__host__ __device__ constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// Calls `visit(lane)` in every lane, for each lane in which `holds`, in order.
template <class Visit>
__device__ void for_each_lane(bool holds, Visit visit) {
  for (unsigned lanes = __ballot_sync(all_lanes, holds); lanes != 0; lanes &= lanes - 1)
    visit(__ffs(static_cast<int>(lanes)) - 1);
}

/// Combines neighbouring lanes in pairs, five times over.
template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

template <class T>
__device__ T warp_sum(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_integral_v<T> && sizeof(T) == 4) return __reduce_add_sync(all_lanes, value);
#endif
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

__device__ inline std::uint32_t warp_min(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(all_lanes, value);
#else
  return warp_reduce(value, lesser<std::uint32_t>);
#endif
}

__device__ inline std::uint64_t warp_min(std::uint64_t value) {
  const std::uint32_t high = warp_min(static_cast<std::uint32_t>(value >> 32));
  const std::uint32_t low = warp_min(value >> 32 == high ? static_cast<std::uint32_t>(value) : ~0U);
  return std::uint64_t{high} << 32 | low;
}

__device__ inline std::uint32_t warp_max(std::uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, value);
#else
  return warp_reduce(value, greater<std::uint32_t>);
#endif
}

__device__ inline std::uint64_t warp_max(std::uint64_t value) { return ~warp_min(~value); }

/// For values that are not NaN.
template <Real T>
__device__ T warp_min(T value) {
  return from_ordered<T>(warp_min(to_ordered(value)));
}

/// For values that are not NaN.
template <Real T>
__device__ T warp_max(T value) {
  return from_ordered<T>(warp_max(to_ordered(value)));
}

}  // namespace spikefront::kernels
