#pragma once

// A warp takes part of a step of one unit through each half of a round.

#include <cooperative_groups.h>

#include "common/search.cuh"
#include "match_subtraction.cuh"

namespace spikefront::kernels {

__device__ inline Candidate shuffled(Candidate candidate, int lane) {
  return {__shfl_sync(all_lanes, candidate.value, lane),
          __shfl_sync(all_lanes, candidate.position, lane)};
}

/// Whether a neighbouring cell of the tile has a stronger candidate in the window.
__device__ inline bool is_side_lobe(const Candidate& own, int window) {
  bool is_beaten = false;
#pragma unroll
  for (const int side : {-1, 1}) {
    const Candidate other = shuffled(own, (lane_index() + side) & (warp_size - 1));
    is_beaten |= other.value > own.value && abs(other.position - own.position) <= window;
  }
  return is_beaten;
}

/// The whole warp asks about one candidate.
__device__ inline bool is_beaten(const detail::ScoreTable& table, int unit, Candidate candidate) {
  const std::int32_t* const competing = table.bank.competing[unit];
  const int count = table.bank.competing.size(unit);
  // Most lose to one in their own cell, all of which lies in the window.
  bool loses = false;
  for (int i = lane_index(); i < count; i += warp_size)
    loses |= table.best[competing[i]][candidate.position / cell_length].value > candidate.value;
  if (__any_sync(all_lanes, loses) != 0) return true;
  for (int i = lane_index(); i <= count && !loses; i += warp_size)
    loses = table.beats(i < count ? competing[i] : unit, unit, candidate);
  return __any_sync(all_lanes, loses) != 0;
}

/// Returns the winner of the lane's cell, whose candidate is `own`.
__device__ inline Candidate choose_winners(const detail::ScoreTable& table, int unit, int tile,
                                           Candidate own) {
  unsigned won = 0;
  if (__any_sync(all_lanes, own.value > 0) != 0) {
    const bool is_lobe = is_side_lobe(own, table.bank.window);
    for_each_lane(own && !is_lobe, [&](int lane) {
      if (!is_beaten(table, unit, shuffled(own, lane))) won |= 1U << lane;
    });
  }
  if (lane_index() == 0) table.won_in(tile, unit) = won;
  return (won >> lane_index() & 1) != 0 ? table.declare_winner(unit, own.position) : Candidate{};
}

/// A warp's work, if each step is cut into `parts`. Neighbouring warps take neighbouring units.
struct UnitTiles {
  int unit = 0;
  Tiles tiles{};

  __device__ UnitTiles(const detail::ScoreTable& table, int parts) {
    const unsigned groups = (table.bank.units + round_warps - 1) / round_warps;
    // The shuffle tells the compiler that a warp's lanes stay together.
    const int rank = static_cast<int>(blockIdx.x % groups) * round_warps +
                     __shfl_sync(all_lanes, warp_index(), 0);
    if (rank >= table.bank.units) return;
    const auto part = static_cast<int>(blockIdx.x / groups);
    unit = table.bank.by_depth[rank];
    tiles = table.part_of_step(part / parts, part % parts, parts);
  }
};

__global__ __launch_bounds__(round_threads) void choose_in_tiles(const MatchingJob job,
                                                                 const int parts,
                                                                 const Marks marks) {
  const UnitTiles work(job.table, parts);
  const int unit = work.unit;
  const auto candidate_in = [&](int tile) {
    return tile < work.tiles.stop ? job.table.candidate_in(unit, tile * tile_cells + lane_index())
                                  : Candidate{};
  };
  Candidate next = candidate_in(work.tiles.first);
  for (int tile = work.tiles.first; tile < work.tiles.stop; ++tile) {
    const Candidate own = next;
    next = candidate_in(tile + 1);
    const Candidate winner = choose_winners(job.table, unit, tile, own);
    if (winner && job.keep(unit, winner)) marks.mark(unit, job.origin + winner.position);
  }
}

/// So many on a multiprocessor hide the wait for the scores, and leave each enough registers.
inline constexpr int subtracting_blocks = 8;

__global__ __launch_bounds__(round_threads, subtracting_blocks) void subtract_in_tiles(
    const detail::OfflineTable table, const int parts) {
  const auto [unit, tiles] = UnitTiles(table, parts);
  if (tiles.first < tiles.stop) Subtraction(table, unit, tiles).subtract_winners();
}

/// All ticks of a push in one cooperative launch, since only the GPU knows how many are due.
__global__ __launch_bounds__(round_threads) void match_ticks(const MatchingJob job,
                                                             const Marks marks) {
  const detail::BankView& bank = job.table.bank;
  const auto for_each_unit = [&](auto visit) {
    for (auto unit = static_cast<int>(grid_index() / warp_size); unit < bank.units;
         unit += static_cast<int>(grid_threads() / warp_size))
      visit(unit);
  };
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int end = job.first_tick(); end < job.live.due.stop; end += job.live.tick) {
    detail::LiveTable latest = job.tick_ending_at(end);
    for_each_unit([&](int unit) {
      __syncwarp();
      for (int p = lane_index(); p < 2 * latest.tick; p += warp_size) job.open(latest, unit, p);
      __syncwarp();
      latest.summarise(unit, lane_index());
    });
    for (int round = 1; round <= bank.rounds; ++round) {
      latest.is_last_round = round == bank.rounds;
      grid.sync();
      for_each_unit([&](int unit) {
        const Candidate winner =
            choose_winners(latest, unit, 0, latest.candidate_in(unit, lane_index()));
        if (winner && job.keep(latest, unit, winner))
          marks.mark(unit, job.origin + (end - 2 * latest.tick + winner.position));
      });
      grid.sync();
      for_each_unit([&](int unit) { Subtraction(latest, unit, {0, 1}).subtract_winners(); });
    }
  }
}

/// What `list_hits` needs of the spikes that were marked.
struct ReportedSpikes {
  using Value = TemplateFit;

  MatchingJob job;

  __device__ TemplateFit value_at(int unit, std::int64_t sample) const {
    return job.fit_in(unit, static_cast<int>(sample - job.origin) / cell_length);
  }
  __device__ bool is_refused(int /*worker*/, int /*workers*/) const { return false; }
};

template <class Job>
__global__ void for_each_index(const Job job, const std::int64_t size) {
  if (grid_index() < size) job(grid_index());
}

}  // namespace spikefront::kernels
