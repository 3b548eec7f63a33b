#pragma once

// A warp gathers, in order, the winners that reach some tiles of one unit's scores, so no two warps
// write the same value. A table of all cross-correlations would go stale whenever the tissue moves,
// so it works out each pair's as it goes, once for all of that pair's spikes in the step.

#include "match_scores.cuh"

namespace spikefront::kernels {

using detail::Candidate;
using detail::Positions;
using detail::rank_pairs;
using detail::Tiles;

inline constexpr int round_warps = 4;
inline constexpr int round_threads = round_warps * warp_size;

struct PosedTemplate {
  const detail::TemplateSlot* slots;
  detail::Pose pose;

  __device__ PosedTemplate(const detail::ScoreTable& table, int step, int unit)
      : slots(table.poses.slots_of(step, unit)), pose(table.poses(step, unit)) {}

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
  union {
    detail::TemplateSlot slots[2][warp_size];   ///< Of the winner and the target.
    float correlation[2 * max_template_width];  ///< At `max_template_width + lag`.
  };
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
      room.slots[0][place] = winner.slots[own];
      room.slots[1][place] = target.slots[theirs];
    }
    __syncwarp();
#pragma unroll 4
    for (int i = 0; i < __popc(sharing); ++i) {
      const float weight = room.slots[0][i].weights[k];
      const float2 other = reinterpret_cast<const float2*>(room.slots[1][i].weights)[pair];
      sums = {fmaf(weight, other.x, sums.x), fmaf(weight, other.y, sums.y)};
    }
    __syncwarp();
    shares = shares || sharing != 0;
  }
  if (lane_index() < rank_pairs / 2) reinterpret_cast<float2*>(room.products)[lane_index()] = sums;
  __syncwarp();
  return shares;
}

/// From the room's products. A lane takes two lags and their negatives, which share their overlaps.
__device__ inline void correlate(const detail::BankView& bank, PairRoom& room) {
  static_assert(detail::block_lags == 2 * warp_size);
  float* const middle = room.correlation + max_template_width;
#pragma unroll 1
  for (int lag = 2 * lane_index(); lag < bank.width; lag += detail::block_lags) {
    const auto* const overlaps =
        reinterpret_cast<const float2*>(bank.overlaps + detail::overlap_index(lag));
    float2 later{};
    float2 earlier{};
#pragma unroll
    for (int i = 0; i < rank_pairs; ++i) {
      const float2 overlap = __ldg(overlaps + std::int64_t{i} * warp_size);
      const float product = room.products[i];
      const float transposed = room.products[detail::transposed_pair(i)];
      later = {fmaf(product, overlap.x, later.x), fmaf(product, overlap.y, later.y)};
      earlier = {fmaf(transposed, overlap.x, earlier.x), fmaf(transposed, overlap.y, earlier.y)};
    }
    // A lag of 0 is written twice, and counts as a later one.
    middle[-lag - 1] = earlier.y;
    middle[-lag] = earlier.x;
    middle[lag] = later.x;
    middle[lag + 1] = later.y;
  }
  __syncwarp();
}

/// `overlaps` is indexed by the lag behind the winner.
__device__ inline void subtract_winner(const detail::LiveTable& table, int unit, Positions reached,
                                       int winner, float amplitude, const float* overlaps) {
  for (int p = reached.first + lane_index(); p < reached.stop; p += warp_size)
    table.subtract(unit, p, winner, amplitude, overlaps[p - winner]);
}

/// The same, with several loads in flight, since these scores come from memory.
__device__ inline void subtract_winner(const detail::OfflineTable& table, int unit,
                                       Positions reached, int winner, float amplitude,
                                       const float* overlaps) {
  constexpr int in_flight = 4;
#pragma unroll 1
  for (int p = reached.first + lane_index(); p < reached.stop; p += in_flight * warp_size) {
    float* const scores = table.scores[unit] + p;
    const int left = reached.stop - p;
    float values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight * warp_size; i += warp_size)
      values[i / warp_size] = i < left ? scores[i] : 0;
#pragma unroll
    for (int i = 0; i < in_flight * warp_size; i += warp_size) {
      if (i >= left) continue;
      detail::ScoreTable::take_off(amplitude, overlaps[p - winner + i], values[i / warp_size]);
      scores[i] = values[i / warp_size];
    }
  }
}

/// Takes the winners off one unit's scores, within some tiles of one step. Each lane looks after
/// one of those tiles, or of their two neighbours.
template <class Table>
class Subtraction {
 public:
  __device__ Subtraction(const Table& table, int unit, Tiles tiles)
      : table_(table),
        unit_(unit),
        tiles_(tiles),
        own_tile_(tiles.first - 1 + lane_index()),
        own_step_(table.step_of(greater(own_tile_, 0) * detail::tile_scores)),
        target_(table, __shfl_sync(all_lanes, own_step_, 1), unit) {}

  __device__ void subtract_winners() {
    const detail::RowTable& touching = table_.bank.touching;
    for (int first = 0; first < touching.size(unit_); first += warp_size) {
      const bool has_source = first + lane_index() < touching.size(unit_);
      const int source = has_source ? touching[unit_][first + lane_index()] : 0;
      for_each_lane(has_source && has_won(source),
                    [&](int lane) { subtract_winners_of(__shfl_sync(all_lanes, source, lane)); });
    }
    for_each_lane(changed_ != 0, [&](int lane) {
      const std::uint32_t cells = __shfl_sync(all_lanes, changed_, lane);
      if ((cells >> lane_index() & 1) != 0)
        summarise((tiles_.first - 1 + lane) * tile_cells + lane_index());
    });
  }

 private:
  __device__ bool has_won(int source) const {
    std::uint32_t cells = table_.won_near(tiles_, tiles_.first - 1, source) |
                          table_.won_near(tiles_, tiles_.stop, source);
#pragma unroll 5
    for (int tile = tiles_.first; tile < tiles_.stop; ++tile) cells |= table_.won_in(tile, source);
    return cells != 0;
  }

  __device__ void subtract_winners_of(int source) {
    __shared__ PairRoom rooms[round_warps];
    PairRoom& room = rooms[warp_index()];
    const std::uint32_t own_cells = table_.won_near(tiles_, own_tile_, source);
    int correlated_step = -1;
    detail::Pose pose{};
    bool shares = false;
    for_each_lane(own_cells != 0, [&](int lane) {
      const Candidate* const winners =
          table_.winners[source] + (tiles_.first - 1 + lane) * tile_cells;
      const int step = __shfl_sync(all_lanes, own_step_, lane);
      for (auto cells = __shfl_sync(all_lanes, own_cells, lane); cells != 0; cells &= cells - 1) {
        const Candidate winner = winners[__ffs(static_cast<int>(cells)) - 1];
        const Positions reached = table_.reached_by(winner.position, tiles_);
        if (reached.empty()) continue;
        if (step != correlated_step) {
          const PosedTemplate fitted(table_, step, source);
          correlated_step = step;
          pose = fitted.pose;
          shares = multiply_weights(fitted, target_, room);
          if (shares) correlate(table_.bank, room);
        }
        if (!shares) continue;
        subtract_winner(table_, unit_, reached, winner.position, pose.fit(winner.value).amplitude,
                        room.correlation + max_template_width);
        changed_ |= detail::cells_with(reached.within(table_.known), own_tile_);
        __syncwarp();
      }
    });
  }

  __device__ void summarise(int cell) const {
    const Cell scores = Cell::load(packs_of(table_, unit_, cell));
    table_.best[unit_][cell] = best_in_cell(table_, cell, target_.pose, scores);
  }

  const Table& table_;
  int unit_;
  Tiles tiles_;
  int own_tile_;
  int own_step_;
  PosedTemplate target_;
  std::uint32_t changed_ = 0;  ///< The cells of the lane's tile.
};

}  // namespace spikefront::kernels
