#pragma once

// Puts the spikes of a templates job in order of unit, keeping each unit's in input order, and
// brings the counts up to date.

#include <climits>
#include <cstdint>
#include <cub/thread/thread_search.cuh>

#include "common/overlap.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/templates.hpp"

namespace spikefront::kernels {

/// A unit's spikes among the grouped ones.
struct UnitSpikes {
  int unit;
  int first;
  int size;
  std::int64_t earlier;  ///< How many the unit had before this call.
};

/// A unit's spikes are added one after the other, so one with a large share of them would hold up
/// the rest. Such busy units are set apart, to be spread over more threads. The table of units has
/// this many places for them after the others, and each unit has spikes in only one of its places.
inline constexpr int busy_places = 8;
inline constexpr int least_busy_spikes = 256;

/// A spike's unit, or `job.units` if it is skipped.
template <class Job>
__device__ int unit_of(const Job& job, std::int64_t spike) {
  return job.accepts(spike) ? job.labels[spike] : job.units;
}

/// Called once for each unit, and once for the skipped spikes, which come last.
template <class Job>
__device__ void count_unit(const Job& job, int unit, int first, int size, UnitSpikes* units) {
  UnitSpikes spikes{unit, first, 0, 0};
  if (unit < job.units) {
    spikes = {unit, first, size, job.unit_counts[unit]};
    job.unit_counts[unit] += size;
  } else {
    job.skips->spikes += job.spikes() - first;
    job.skips->cut_lists += job.is_cut() ? 1 : 0;
  }
  // Evenly spaced marks among the grouped spikes hand out the places: a busy unit always has one.
  const std::int64_t spacing = detail::ceil_div(job.spikes(), busy_places);
  const bool is_busy = size >= least_busy_spikes && size >= spacing;
  for (int place = 0; place < busy_places; ++place) {
    const std::int64_t mark = place * spacing;
    if (mark < first || (unit < job.units && mark >= first + size)) continue;
    units[job.units + place] = is_busy ? spikes : UnitSpikes{};
    if (is_busy) spikes.size = 0;
  }
  if (unit < job.units) units[unit] = spikes;
}

/// The lanes of a warp go through the spikes from `start` to `stop` together, and call
/// `visit(unit, sample)`. Past the end, the unit is above that of skipped spikes.
template <class Job, class Visit>
__device__ void for_each_spike(const Job& job, int start, int stop, Visit visit) {
  constexpr int in_flight = 4;
  for (int left = stop - start; left > 0; left -= in_flight * warp_size) {
    std::int32_t labels[in_flight];
    std::int64_t samples[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const int spike = stop - greater(left - i * warp_size - lane_index(), 1);
      labels[i] = job.labels[spike];
      samples[i] = job.samples[spike];
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const int unit = job.accepts(labels[i], samples[i]) ? labels[i] : job.units;
      visit(i * warp_size + lane_index() < left ? unit : INT_MAX, samples[i]);
    }
  }
}

inline constexpr int picking_threads = 512;

/// A block for each unit picks its spikes from all of them, which is faster than a sort until units
/// times spikes is large. Each warp takes an interval, and counts it before it writes.
template <class Job>
__global__ __launch_bounds__(picking_threads) void pick_spikes(const Job job, std::int64_t* grouped,
                                                               UnitSpikes* units) {
  constexpr int warps = picking_threads / warp_size;
  static_assert(warps <= warp_size, "a lane reads each warp's counts");
  __shared__ int lower_in[warps];
  __shared__ int own_in[warps];
  await_previous_kernel();
  const int unit = static_cast<int>(blockIdx.x);
  const std::int64_t spikes = job.spikes();
  const std::int64_t interval = warp_size * detail::ceil_div(spikes, picking_threads);
  const auto start = static_cast<int>(lesser(warp_index() * interval, spikes));
  const auto stop = static_cast<int>(lesser(start + interval, spikes));

  int lower = 0;
  int own = 0;
  for_each_spike(job, start, stop, [&](int other, std::int64_t) {
    lower += other < unit ? 1 : 0;
    own += other == unit ? 1 : 0;
  });
  lower = warp_sum(lower);
  own = warp_sum(own);
  if (lane_index() == 0) lower_in[warp_index()] = lower, own_in[warp_index()] = own;
  __syncthreads();

  const int first = warp_sum(lane_index() < warps ? lower_in[lane_index()] : 0);
  const int size = warp_sum(lane_index() < warps ? own_in[lane_index()] : 0);
  int next = first + warp_sum(lane_index() < warp_index() ? own_in[lane_index()] : 0);
  if (thread_index() == 0) count_unit(job, unit, first, size, units);
  if (own == 0 || unit == job.units) return;
  for_each_spike(job, start, stop, [&](int other, std::int64_t sample) {
    const unsigned lanes = __ballot_sync(all_lanes, other == unit);
    if (other == unit) grouped[next + __popc(lanes & ((1U << lane_index()) - 1))] = sample;
    next += __popc(lanes);
  });
}

/// The keys and values for a stable sort by unit.
template <class Job>
__global__ void key_spikes(const Job job, std::uint32_t* keys, std::int64_t* samples) {
  const std::int64_t spike = grid_index();
  if (spike >= job.capacity) return;
  const bool given = spike < job.spikes();
  keys[spike] = given ? unit_of(job, spike) : job.units;
  samples[spike] = given ? job.samples[spike] : 0;
}

template <class Job>
__global__ void count_sorted_spikes(const Job job, const std::uint32_t* keys, UnitSpikes* units) {
  const auto first_from = [&](std::uint32_t key) {
    return static_cast<int>(cub::LowerBound(keys, job.capacity, key));
  };
  const std::int64_t unit = grid_index();
  if (unit > job.units) return;
  const int first = first_from(static_cast<std::uint32_t>(unit));
  const int last = first_from(static_cast<std::uint32_t>(unit + 1));
  count_unit(job, static_cast<int>(unit), first, last - first, units);
}

}  // namespace spikefront::kernels
