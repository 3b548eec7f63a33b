#pragma once

// A template is a sum over its channels and the basis. So a warp first mixes the unit's channels
// into six signals, which stay in registers, and then filters those with the basis. Each lane holds
// the samples of one cell. The sums move on by one sample with each tap, so a tap costs one shuffle
// for 96 multiply-adds, and nothing but the scores is ever stored.

#include "common/pack.cuh"
#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/match.hpp"

namespace spikefront::kernels {

using detail::cell_length;
using detail::tile_cells;
using MatchingJob = detail::MatchingJob<Device>;

inline constexpr int cell_packs = cell_length / pack_size<float>;

/// The traces by channel, pack and cell, so that the lanes of a warp read one run of memory. Cell
/// `reach_cells() + c` has the samples at which the templates of cell `c` of the scores end.
struct StagedTraces {
  Pack<float>* packs;
  int cells;

  __device__ Pack<float>& operator()(int channel, int pack, int cell) const {
    return packs[(std::int64_t{channel} * cell_packs + pack) * cells + cell];
  }
};

inline constexpr int staged_channels = 32;
inline constexpr int staged_cells = 8;
inline constexpr int staging_threads = 256;

__global__ __launch_bounds__(staging_threads) void stage_traces(const MatchingJob job,
                                                                const StagedTraces staged) {
  constexpr int samples = staged_cells * cell_length;
  __shared__ float patch[staged_channels][samples + 1];
  const int across = (job.traces.channels + staged_channels - 1) / staged_channels;
  const int first_channel = static_cast<int>(blockIdx.x % across) * staged_channels;
  const int first_cell = static_cast<int>(blockIdx.x / across) * staged_cells;
  const detail::BankView& bank = job.table.bank;
  const std::int64_t start =
      job.origin + std::int64_t{first_cell - bank.reach_cells()} * cell_length + bank.after() - 1;
  const SampleRange recorded = job.recorded();
#pragma unroll
  for (int round = 0; round < staged_channels * samples / staging_threads; ++round) {
    const int i = round * staging_threads + thread_index();
    const int c = job.traces.is_time_major() ? i % staged_channels : i / samples;
    const int t = job.traces.is_time_major() ? i / staged_channels : i % samples;
    const bool exists = first_channel + c < job.traces.channels && recorded.contains(start + t);
    patch[c][t] = exists ? MatchingJob::tamed(job.traces(first_channel + c, start + t)) : 0;
  }
  __syncthreads();
  for (int i = thread_index(); i < staged_channels * staged_cells * cell_packs;
       i += staging_threads) {
    const int cell = i % staged_cells;
    const int pack = i / staged_cells % cell_packs;
    const int c = i / (staged_cells * cell_packs);
    if (first_channel + c >= job.traces.channels || first_cell + cell >= staged.cells) continue;
    Pack<float> values;
#pragma unroll
    for (int j = 0; j < pack_size<float>; ++j)
      values[j] = patch[c][cell * cell_length + pack * pack_size<float> + j];
    staged(first_channel + c, pack, first_cell + cell) = values;
  }
}

/// How the warps cover a unit's scores: each takes a *run* of cells within one step.
struct ScoreRuns {
  int cells;
  int per_step;
};

inline constexpr int most_score_threads = 384;

using Mixed = float[template_rank][cell_length];

__device__ __forceinline__ void mix_channels(const StagedTraces& staged, int cell,
                                             const detail::TemplateSlot* slots, int count,
                                             Mixed& mixed) {
#pragma unroll
  for (int i = 0; i < template_rank * cell_length; ++i) mixed[i / cell_length][i % cell_length] = 0;
#pragma unroll 2
  for (int s = 0; s < count; ++s) {
    const detail::TemplateSlot slot = slots[s];
#pragma unroll
    for (int pack = 0; pack < cell_packs; ++pack) {
      const Pack<float> values = staged(slot.channel, pack, cell);
#pragma unroll
      for (int i = 0; i < template_rank * pack_size<float>; ++i) {
        float& sum = mixed[i / pack_size<float>][pack * pack_size<float> + i % pack_size<float>];
        sum = fmaf(slot.weights[i / pack_size<float>], values[i % pack_size<float>], sum);
      }
    }
  }
}

/// The sums that leave the last lane wait in `carried` for the warp's next tile.
__device__ __forceinline__ void filter_mixed(const Mixed& mixed, const detail::BasisTaps* taps,
                                             int width, float* carried,
                                             float (&sums)[cell_length]) {
  const bool is_first_lane = lane_index() == 0;
  const int lane_before = (lane_index() + warp_size - 1) % warp_size;
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll 4
  for (int j = 0; j < width; ++j) {
    const detail::BasisTaps tap = taps[j];
    float arriving = __shfl_sync(all_lanes, sums[cell_length - 1], lane_before);
    if (is_first_lane) {
      const float leaving = arriving;
      arriving = carried[j];
      carried[j] = leaving;
    }
#pragma unroll
    for (int i = cell_length - 1; i >= 0; --i)
      sums[i] = fmaf(tap.values[0], mixed[0][i], i > 0 ? sums[i - 1] : arriving);
#pragma unroll
    for (int k = 1; k < template_rank; ++k) {
#pragma unroll
      for (int i = cell_length - 1; i >= 0; --i)
        sums[i] = fmaf(tap.values[k], mixed[k][i], sums[i]);
    }
  }
}

__device__ __forceinline__ void store_cell(const detail::ScoreTable& table, int unit, int cell,
                                           const detail::Pose& pose,
                                           const float (&sums)[cell_length]) {
  const int first = cell * cell_length;
  detail::Candidate highest{0, first};
#pragma unroll
  for (int pack = 0; pack < cell_packs; ++pack) {
    Pack<float> values;
#pragma unroll
    for (int j = 0; j < pack_size<float>; ++j) {
      const int i = pack * pack_size<float> + j;
      values[j] = sums[i];
      if (sums[i] > highest.value && table.known.contains(first + i))
        highest = {sums[i], first + i};
    }
    reinterpret_cast<Pack<float>*>(table.scores[unit] + first)[pack] = values;
  }
  table.best[unit][cell] = table.judged(pose, highest);
}

/// A block's warps take neighbouring units, which find each other's channels in the cache.
__global__ __launch_bounds__(most_score_threads, 1) void score_units(const detail::ScoreTable table,
                                                                     const StagedTraces staged,
                                                                     const ScoreRuns runs) {
  const detail::BankView& bank = table.bank;
  const int warps = block_threads() / warp_size;
  auto* const taps = dynamic_shared<detail::BasisTaps>();
  float* const carried =
      reinterpret_cast<float*>(taps + bank.width) + std::int64_t{warp_index()} * bank.width;
  for (int j = thread_index(); j < bank.width; j += block_threads()) taps[j] = bank.taps[j];
  for (int j = lane_index(); j < bank.width; j += warp_size) carried[j] = 0;
  __syncthreads();

  const int groups = (bank.units + warps - 1) / warps;
  const int rank = static_cast<int>(blockIdx.x % groups) * warps + warp_index();
  if (rank >= bank.units) return;
  const int unit = bank.by_depth[rank];
  const auto run = static_cast<int>(blockIdx.x / groups);
  const int step = run / runs.per_step;
  const int step_start = (step * bank.step_tiles - table.tiles_into_step) * tile_cells;
  const int first =
      greater(step_start, table.known.first / cell_length) + run % runs.per_step * runs.cells;
  const int stop = lesser(lesser(first + runs.cells, step_start + bank.step_tiles * tile_cells),
                          (table.known.stop + cell_length - 1) / cell_length);
  if (first >= stop) return;

  const detail::Pose pose = table.poses(step, unit);
  for (int start = first; start < stop + bank.reach_cells(); start += tile_cells) {
    Mixed mixed;
    float sums[cell_length];
    mix_channels(staged, lesser(start + lane_index(), staged.cells - 1),
                 table.poses.slots_of(step, unit), pose.slots, mixed);
    filter_mixed(mixed, taps, bank.width, carried, sums);
    const int cell = start + lane_index() - bank.reach_cells();
    if (cell >= first && cell < stop) store_cell(table, unit, cell, pose, sums);
  }
}

}  // namespace spikefront::kernels
