#pragma once

// A block takes 32 spikes at a time. All its threads measure their amplitudes, and then one warp
// runs the rules with a spike in each lane.

#include <cstdint>

#include "common/inverse_root.cuh"
#include "common/snippets.cuh"
#include "spikefront/detail/positions.hpp"

#define SPIKEFRONT_RULE __device__
#define SPIKEFRONT_RULE_LAMBDA
#define SPIKEFRONT_RULE_UNROLL _Pragma("unroll 4")

namespace spikefront::kernels {

#include "spikefront/detail/positions_rule.inc"

inline constexpr int position_threads = 256;

template <class T>
struct ScalarLanes {
  using Value = T;

  __device__ static T of(double number) { return static_cast<T>(number); }
  __device__ static T fma(T a, T b, T c) { return detail::fused(a, b, c); }
  __device__ static T choose(bool condition, T yes, T no) { return condition ? yes : no; }
  __device__ static T inverse_root(T value) { return kernels::inverse_root(value); }
};

template <class T>
struct alignas(16) StoredReading : Reading<T> {};

template <class T>
__device__ Reading<T> measure_slot(const detail::PositionsJob<T, Device>& job, std::int64_t spike,
                                   int slot) {
  const detail::Snippets<T, Device>& snippets = job.snippets;
  if (!snippets.accepts(spike)) return {};
  const int channel = snippets.table.row(snippets.channels[spike])[slot];
  if (channel < 0) return {};
  const detail::PlanePoint own = job.sites[snippets.channels[spike]];
  const detail::PlanePoint site = job.sites[channel];
  T lowest = detail::infinity<T>;
  T highest = -lowest;
  bool all_finite = true;
  for_each_sample<16>(snippets, snippets.span(spike), channel, [&](int, T value) {
    lowest = lesser(lowest, value);
    highest = greater(highest, value);
    all_finite = all_finite && detail::magnitude(value) < detail::infinity<T>;
  });
  return {all_finite ? highest - lowest : detail::not_a_number<T>, static_cast<T>(site.x - own.x),
          static_cast<T>(site.y - own.y), T(1)};
}

/// `scratch` has `[slots, 32]` readings for each block. Shared memory could not hold every table's.
template <class T>
__global__ __launch_bounds__(position_threads) void locate_spikes(
    const detail::PositionsJob<T, Device> job, StoredReading<T>* scratch) {
  const detail::Snippets<T, Device>& snippets = job.snippets;
  const int slots = snippets.table.slots;
  StoredReading<T>* const readings = scratch + std::int64_t{blockIdx.x} * slots * warp_size;
  const std::int64_t size = snippets.size();
  for (std::int64_t first = std::int64_t{blockIdx.x} * warp_size; first < size;
       first += std::int64_t{gridDim.x} * warp_size) {
    const int count = static_cast<int>(lesser<std::int64_t>(warp_size, size - first));
    for (int i = thread_index(); i < count * slots; i += position_threads) {
      readings[i % slots * warp_size + i / slots] = {
          measure_slot(job, first + i / slots, i % slots)};
    }
    __syncthreads();

    if (thread_index() < count) {
      const std::int64_t spike = first + thread_index();
      const auto own = [&](int slot) -> Reading<T> {
        const StoredReading<T> reading = readings[slot * warp_size + thread_index()];
        return reading;
      };
      const Placer<ScalarLanes<T>, decltype(own)> placer(own, slots);
      const auto point = job.point_source ? placer.point_source() : placer.centre();
      job.locations[spike] = job.on_probe(snippets.accepts(spike) ? snippets.channels[spike] : 0,
                                          {point.x, point.y, point.z});
    }
    __syncthreads();
  }
}

}  // namespace spikefront::kernels
