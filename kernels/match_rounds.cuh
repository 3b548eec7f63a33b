#pragma once

// A warp takes one tile of one unit through each half of a round. To subtract, it gathers the
// winners that reach its scores, in order, so no two warps write the same value. It works out each
// pair's cross-correlation as it goes, since a table of those goes stale whenever the tissue moves.

#include <cooperative_groups.h>

#include "common/search.cuh"
#include "match_scores.cuh"

namespace spikefront::kernels {

using detail::Candidate;
using detail::Positions;
using detail::rank_pairs;

inline constexpr int round_warps = 4;
inline constexpr int round_threads = round_warps * warp_size;

/// Calls `visit(lane)` in every lane, for each lane in which `holds`, in order.
template <class Visit>
__device__ void for_each_lane(bool holds, Visit visit) {
  for (unsigned lanes = __ballot_sync(all_lanes, holds); lanes != 0; lanes &= lanes - 1)
    visit(__ffs(static_cast<int>(lanes)) - 1);
}

/// Returns the winner of the lane's cell.
__device__ inline Candidate choose_winners(const detail::ScoreTable& table, int unit, int tile) {
  const Candidate own = table.candidate_in(unit, tile * tile_cells + lane_index());
  const detail::RowTable& competing = table.bank.competing;
  unsigned won = 0;
  for_each_lane(own && !table.beats(unit, unit, own), [&](int lane) {
    const Candidate candidate{__shfl_sync(all_lanes, own.value, lane),
                              __shfl_sync(all_lanes, own.position, lane)};
    bool is_beaten = false;
    for (int i = lane_index(); i < competing.size(unit) && !is_beaten; i += warp_size)
      is_beaten = table.beats(competing[unit][i], unit, candidate);
    if (!__any_sync(all_lanes, is_beaten)) won |= 1U << lane;
  });
  if (lane_index() == 0) table.won_in(tile, unit) = won;
  return (won >> lane_index() & 1) != 0 ? table.declare_winner(unit, own.position) : Candidate{};
}

struct PosedTemplate {
  const detail::TemplateSlot* slots;
  detail::Pose pose;

  __device__ PosedTemplate(const detail::ScoreTable& table, int unit, int position)
      : slots(table.poses.slots_of(table.step_of(position), unit)),
        pose(table.pose_at(unit, position)) {}

  /// -1 if it has no such channel.
  __device__ int slot_of(std::int32_t channel) const {
    int low = 0;
    for (int high = pose.slots; low < high;) {
      const int middle = (low + high) / 2;
      slots[middle].channel < channel ? low = middle + 1 : high = middle;
    }
    return low < pose.slots && slots[low].channel == channel ? low : -1;
  }
};

/// A warp's shared memory.
struct alignas(16) PairRoom {
  float products[rank_pairs];
  detail::TemplateSlot winner[warp_size];
  detail::TemplateSlot target[warp_size];
};

/// Sums the products of each pair of components over the channels that both templates have. Returns
/// whether there are any.
__device__ inline bool multiply_weights(const PosedTemplate& winner, const PosedTemplate& target,
                                        PairRoom& room) {
  constexpr int pairs_in_row = template_rank / 2;
  const int k = lane_index() / pairs_in_row % template_rank;
  const int pair = lane_index() % pairs_in_row;
  float2 sums{};
  bool shares = false;
  for (int first = 0; first < winner.pose.slots; first += warp_size) {
    const int own = first + lane_index();
    const int theirs = own < winner.pose.slots ? target.slot_of(winner.slots[own].channel) : -1;
    const unsigned sharing = __ballot_sync(all_lanes, theirs >= 0);
    if (theirs >= 0) {
      const int place = __popc(sharing & ((1U << lane_index()) - 1));
      room.winner[place] = winner.slots[own];
      room.target[place] = target.slots[theirs];
    }
    __syncwarp();
#pragma unroll 4
    for (int i = 0; i < __popc(sharing); ++i) {
      const float weight = room.winner[i].weights[k];
      const float2 other = reinterpret_cast<const float2*>(room.target[i].weights)[pair];
      sums = {fmaf(weight, other.x, sums.x), fmaf(weight, other.y, sums.y)};
    }
    __syncwarp();
    shares = shares || sharing != 0;
  }
  if (lane_index() < rank_pairs / 2) reinterpret_cast<float2*>(room.products)[lane_index()] = sums;
  __syncwarp();
  return shares;
}

/// A lane takes a lag and its negative, which share their overlaps.
template <class Table>
__device__ void subtract_winner(const Table& table, int unit, Positions reached, int winner,
                                float amplitude, const float* products) {
  const int longest = greater(reached.stop - 1 - winner, winner - reached.first);
  for (int lag = lane_index(); lag <= longest; lag += warp_size) {
    const float* const overlaps = table.bank.overlaps + detail::overlap_index(lag);
    float later = 0;
    float earlier = 0;
#pragma unroll
    for (int i = 0; i < rank_pairs; ++i) {
      const float overlap = __ldg(overlaps + std::int64_t{i} * detail::block_lags);
      later = fmaf(products[i], overlap, later);
      earlier =
          fmaf(products[i % template_rank * template_rank + i / template_rank], overlap, earlier);
    }
    if (reached.contains(winner + lag))
      table.subtract(unit, winner + lag, winner, amplitude, later);
    if (lag > 0 && reached.contains(winner - lag))
      table.subtract(unit, winner - lag, winner, amplitude, earlier);
  }
}

template <class Table>
__device__ void subtract_winners(const Table& table, int unit, int tile) {
  __shared__ PairRoom rooms[round_warps];
  PairRoom& room = rooms[warp_index()];
  const PosedTemplate target(table, unit, tile * detail::tile_scores);
  const detail::RowTable& touching = table.bank.touching;
  const int cell = tile * tile_cells + lane_index();
  bool has_changed = false;
  for (int first = 0; first < touching.size(unit); first += warp_size) {
    const bool has_source = first + lane_index() < touching.size(unit);
    const int own_source = has_source ? touching[unit][first + lane_index()] : 0;
    const std::uint64_t own_cells = has_source ? table.won_near(tile, own_source) : 0;
    for_each_lane(own_cells != 0, [&](int lane) {
      const int source = __shfl_sync(all_lanes, own_source, lane);
      for (auto cells = __shfl_sync(all_lanes, own_cells, lane); cells != 0; cells &= cells - 1) {
        const int bit = __ffsll(static_cast<long long>(cells)) - 1;
        const Candidate winner = table.winners[source][table.first_cell_near(tile) + bit];
        const Positions reached = table.reached_by(winner.position, tile);
        if (reached.empty()) continue;
        const PosedTemplate fitted(table, source, winner.position);
        if (multiply_weights(fitted, target, room)) {
          subtract_winner(table, unit, reached, winner.position,
                          fitted.pose.fit(winner.value).amplitude, room.products);
          has_changed = has_changed || !Positions::of_cell(cell).within(reached).empty();
        }
        __syncwarp();
      }
    });
  }
  if (has_changed) table.summarise(unit, cell);
}

/// Neighbouring warps take neighbouring units.
struct UnitTile {
  int unit;
  int tile;

  __device__ explicit UnitTile(const detail::BankView& bank)
      : unit(bank.by_depth[grid_index() / warp_size % bank.units]),
        tile(static_cast<int>(grid_index() / warp_size / bank.units)) {}
};

__global__ __launch_bounds__(round_threads) void choose_in_tiles(const MatchingJob job,
                                                                 const Marks marks) {
  const auto [unit, tile] = UnitTile(job.table.bank);
  if (tile >= job.table.tiles) return;
  const Candidate winner = choose_winners(job.table, unit, tile);
  if (winner && job.keep(unit, winner)) marks.mark(unit, job.origin + winner.position);
}

__global__ __launch_bounds__(round_threads) void subtract_in_tiles(
    const detail::OfflineTable table) {
  const auto [unit, tile] = UnitTile(table.bank);
  if (tile < table.tiles) subtract_winners(table, unit, tile);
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
        const Candidate winner = choose_winners(latest, unit, 0);
        if (winner && job.keep(latest, unit, winner))
          marks.mark(unit, job.origin + (end - 2 * latest.tick + winner.position));
      });
      grid.sync();
      for_each_unit([&](int unit) { subtract_winners(latest, unit, 0); });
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
