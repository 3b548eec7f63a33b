#pragma once

// A template is a sum over its channels and the basis. So a warp first mixes the unit's channels
// into six signals, which stay in registers, and then filters those with the basis. Each lane holds
// the samples of one cell. The sums move on by one sample with each tap, so a tap costs one shuffle
// for 96 multiply-adds, and nothing but the scores is ever stored.

#include "match_staging.cuh"

namespace spikefront::kernels {

/// How the warps cover a unit's scores: each takes a *run* of cells within one step.
struct ScoreRuns {
  int cells;
  int per_step;
};

inline constexpr int score_warps = 4;
inline constexpr int score_threads = score_warps * warp_size;

using Mixed = float[template_rank][cell_length];

__device__ __forceinline__ void add_weighted(const detail::TemplateSlot slot, const Cell& values,
                                             Mixed& mixed) {
#pragma unroll
  for (int i = 0; i < template_rank * cell_length; ++i) {
    float& sum = mixed[i / cell_length][i % cell_length];
    sum = fmaf(slot.weights[i / cell_length], values[i % cell_length], sum);
  }
}

__device__ __forceinline__ void mix_channels(const StagedTraces& staged, int cell,
                                             const detail::TemplateSlot* slots, int count,
                                             Mixed& mixed) {
#pragma unroll
  for (int i = 0; i < template_rank * cell_length; ++i) mixed[i / cell_length][i % cell_length] = 0;
  const Pack<float>* const first = staged.first_pack(cell);
  if (count == 0) return;
  // A channel's values are asked for a turn early, and its number two turns early.
  Cell next = staged.cell_at(first, slots[0].channel);
  int channel = slots[lesser(1, count - 1)].channel;
#pragma unroll 2
  for (int s = 0; s < count; ++s) {
    const Cell values = next;
    next = staged.cell_at(first, channel);
    channel = slots[lesser(s + 2, count - 1)].channel;
    add_weighted(slots[s], values, mixed);
  }
}

/// The taps go in groups, so zeros come before the first.
inline constexpr int grouped_taps = pack_size<float>;
inline constexpr int most_tap_groups = max_template_width / grouped_taps;

struct alignas(pack_bytes) TapGroup {
  float values[grouped_taps][template_rank];
};

/// The sums that leave the last lane wait in `carried` for the warp's next tile.
__device__ __forceinline__ void filter_mixed(const Mixed& mixed, const TapGroup* taps, int groups,
                                             Pack<float>* carried, Cell& sums) {
  const bool is_first_lane = lane_index() == 0;
  const int lane_before = (lane_index() + warp_size - 1) % warp_size;
  sums = {};
#pragma unroll 1
  for (const TapGroup* const end = taps + groups; taps != end; ++taps, ++carried) {
    const TapGroup group = *taps;
    Pack<float> waiting{};
    Pack<float> leaving;
    if (is_first_lane) waiting = *carried;
#pragma unroll
    for (int j = 0; j < grouped_taps; ++j) {
      const float* const tap = group.values[j];
      leaving[j] = __shfl_sync(all_lanes, sums[cell_length - 1], lane_before);
      const float arriving = is_first_lane ? waiting[j] : leaving[j];
#pragma unroll
      for (int i = cell_length - 1; i >= 0; --i)
        sums[i] = fmaf(tap[0], mixed[0][i], i > 0 ? sums[i - 1] : arriving);
#pragma unroll
      for (int k = 1; k < template_rank; ++k) {
#pragma unroll
        for (int i = cell_length - 1; i >= 0; --i) sums[i] = fmaf(tap[k], mixed[k][i], sums[i]);
      }
    }
    if (is_first_lane) *carried = leaving;
  }
}

/// As `ScoreTable::summarise`, of scores that are in registers.
__device__ __forceinline__ detail::Candidate best_in_cell(const detail::ScoreTable& table, int cell,
                                                          const detail::Pose& pose,
                                                          const Cell& scores) {
  const int first = cell * cell_length;
  detail::Candidate highest{0, first};
#pragma unroll
  for (int i = 0; i < cell_length; ++i) highest.value = fmaxf(highest.value, scores[i]);
  // Few cells have a candidate.
  if (!table.judged(pose, highest)) return {0, first};
  highest.value = 0;
#pragma unroll
  for (int i = 0; i < cell_length; ++i) {
    if (scores[i] > highest.value && table.known.contains(first + i))
      highest = {scores[i], first + i};
  }
  return table.judged(pose, highest);
}

/// Where the scores of a cell lie.
__device__ inline Pack<float>* packs_of(const detail::ScoreTable& table, int unit, int cell) {
  return reinterpret_cast<Pack<float>*>(table.scores[unit]) + std::int64_t{cell} * cell_packs;
}

/// A block's warps take neighbouring units, which find each other's channels in the cache.
__global__ __launch_bounds__(score_threads, 3) void score_units(const detail::ScoreTable table,
                                                                const StagedTraces staged,
                                                                const ScoreRuns runs) {
  const detail::BankView& bank = table.bank;
  __shared__ TapGroup taps[most_tap_groups];
  __shared__ Pack<float> carried[score_warps][most_tap_groups];
  const int tap_groups = (bank.width + grouped_taps - 1) / grouped_taps;
  const int zeros = tap_groups * grouped_taps - bank.width;
  for (int j = thread_index(); j < zeros + bank.width; j += score_threads) {
    float* const tap = taps[j / grouped_taps].values[j % grouped_taps];
    for (int k = 0; k < template_rank; ++k) tap[k] = j < zeros ? 0 : bank.taps[j - zeros].values[k];
  }
  for (int j = lane_index(); j < tap_groups; j += warp_size) carried[warp_index()][j] = {};
  __syncthreads();

  const int groups = (bank.units + score_warps - 1) / score_warps;
  const int rank = static_cast<int>(blockIdx.x % groups) * score_warps + warp_index();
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
    Cell sums;
    mix_channels(staged, lesser(start + lane_index(), staged.groups * staged_cells - 1),
                 table.poses.slots_of(step, unit), pose.slots, mixed);
    filter_mixed(mixed, taps, tap_groups, carried[warp_index()], sums);
    const int cell = start + lane_index() - bank.reach_cells();
    if (cell < first || cell >= stop) continue;
#pragma unroll
    for (int pack = 0; pack < cell_packs; ++pack)
      packs_of(table, unit, cell)[pack] = sums.packs[pack];
    table.best[unit][cell] = best_in_cell(table, cell, pose, sums);
  }
}

}  // namespace spikefront::kernels
