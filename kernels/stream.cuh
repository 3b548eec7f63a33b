#pragma once

#include "common/warp.cuh"
#include "spikefront/detail/stream.hpp"

namespace spikefront::kernels {

/// Moves `count` words down by `distance`. A thread takes every `distance`-th word in ascending
/// order, so no other thread touches what it reads or writes, however the two ranges overlap.
template <class Word>
__global__ void slide(Word* to, std::int64_t distance, std::int64_t count) {
  constexpr int in_flight = 8;
  if (grid_index() >= distance) return;
  for (std::int64_t first = grid_index(); first < count; first += in_flight * distance) {
    Word words[in_flight]{};
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * distance < count) words[k] = to[first + (k + 1) * distance];
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      if (first + k * distance < count) to[first + k * distance] = words[k];
    }
  }
}

/// One block.
template <class T>
__global__ void prime_window(const detail::PrimeJob<T, Device> job) {
  job.share(thread_index(), block_threads());
}

/// One block.
template <class T>
__global__ void advance_stream(const detail::AdvanceJob<T, Device> job) {
  job.share(thread_index(), block_threads());
  __syncthreads();
  if (thread_index() == 0) job.move_on();
}

template <class T>
__global__ void read_amplitudes(const detail::AmplitudesJob<T, Device> job) {
  job.share(grid_index(), grid_threads());
}

/// A thread for each value.
template <class T>
__global__ void remember_samples(const detail::RememberJob<T, Device> job) {
  const int channels = job.newest.channels;
  if (grid_index() >= job.newest.samples * channels) return;
  job.remember(static_cast<int>(grid_index() % channels),
               job.newest.first_sample + grid_index() / channels);
}

/// A thread for each segment and channel.
template <class T>
__global__ void sum_squares(const detail::SquaresJob<T, Device> job) {
  const int channels = job.traces.channels;
  if (grid_index() >= job.segments() * channels) return;
  const int channel = static_cast<int>(grid_index() % channels);
  const SampleRange segment = job.segment(grid_index() / channels);
  double sum = 0;
  for (std::int64_t t = segment.start; t < segment.stop; ++t) {
    const double value = job.traces(channel, t);
    sum += value * value;
  }
  job.sums[grid_index()] = sum;
}

}  // namespace spikefront::kernels
