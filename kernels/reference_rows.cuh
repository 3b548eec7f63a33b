#pragma once

// The reference in two passes, for channel-major traces so wide that a tile of all channels would
// hold only a few bytes of each row. Reading them twice is faster than writing them in such pieces.

#include <cstdint>

#include "common/warp.cuh"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/reference.hpp"

namespace spikefront::kernels {

inline constexpr int row_mean_threads = warp_size * detail::mean_partials;

/// Writes `job.reference`. A block takes one group, a lane one sample, and a warp one partial sum.
template <class T>
__global__ __launch_bounds__(row_mean_threads) void mean_of_rows(
    const detail::ReferenceJob<T, Device> job) {
  __shared__ T partials[warp_size][detail::mean_partials + 1];
  const detail::GroupTable& groups = job.groups;
  const int group = static_cast<int>(blockIdx.x % groups.count);
  const std::int64_t first =
      job.input.first_sample + std::int64_t{blockIdx.x / groups.count} * warp_size;
  const std::int64_t sample = lesser(first + lane_index(), job.input.range().stop - 1);
  const auto is_member = [&](int channel) {
    return channel < job.input.channels &&
           (groups.group_of == nullptr || groups.group_of[channel] == group);
  };

  // A sum that starts at +0 is never -0, so adding zeros for the other channels changes no bit.
  constexpr int in_flight = 8;
  T sum = 0;
  for (int start = warp_index(); start < job.input.channels;
       start += in_flight * detail::mean_partials) {
    T values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const int channel = start + i * detail::mean_partials;
      values[i] = is_member(channel) ? job.input(channel, sample) : 0;
    }
#pragma unroll
    for (const T value : values) sum += value;
  }
  partials[lane_index()][warp_index()] = sum;
  __syncthreads();

  const T total = warp_sum(partials[warp_index()][lane_index()]);
  const int size = groups.size(group);
  if (lane_index() == 0 && first + warp_index() < job.input.range().stop) {
    job.reference(group, first + warp_index()) =
        size == 0 ? detail::not_a_number<T> : total / static_cast<T>(size);
  }
}

inline constexpr int row_threads = 256;
inline constexpr int row_values_per_thread = 8;
inline constexpr int row_piece = row_threads * row_values_per_thread;

/// How far before a row its first piece may start, so that warps write whole cache lines.
template <class T>
inline constexpr int line_values = 128 / sizeof(T);

/// Subtracts `job.reference`, a block to each piece of a row.
template <class T>
__global__ __launch_bounds__(row_threads) void subtract_from_rows(
    const detail::ReferenceJob<T, Device> job, unsigned pieces) {
  const int channel = static_cast<int>(blockIdx.x / pieces);
  const int group = job.groups.group_of == nullptr ? 0 : job.groups.group_of[channel];
  const T* const input = job.input.data + channel * job.input.pitch;
  T* const output = job.output.data + channel * job.output.pitch;
  const auto lead =
      static_cast<int>(reinterpret_cast<std::uintptr_t>(output) / sizeof(T) % line_values<T>);
  const std::int64_t first = std::int64_t{blockIdx.x % pieces} * row_piece + thread_index() - lead;
  const auto for_each_value = [&](auto visit) {
#pragma unroll
    for (int i = 0; i < row_values_per_thread; ++i) {
      const std::int64_t t = first + std::int64_t{i} * row_threads;
      if (t >= 0 && t < job.input.samples) visit(i, t);
    }
  };
  T values[row_values_per_thread];
  T references[row_values_per_thread];
  for_each_value([&](int i, std::int64_t t) {
    values[i] = input[t];
    references[i] = job.reference(greater(group, 0), job.reference.first_sample + t);
  });
  for_each_value([&](int i, std::int64_t t) {
    output[t] = group < 0 ? values[i] : values[i] - references[i];
  });
}

}  // namespace spikefront::kernels
