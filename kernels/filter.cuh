#pragma once

// The zero-phase filter. Each channel of each block of the grid is a long chain of dependent steps,
// so a team of four warps takes 32 of them as an assembly line: one reads a segment, the next
// filters it forwards, the third backwards, and the last writes it.
//
// The forward pass is too long to keep on the chip, and storing it would double the traffic. So the
// team first goes up the run and keeps only the state at the start of each segment. On the way down
// it works each segment out again.

#include <climits>
#include <cstdint>

#include "common/overlap.cuh"
#include "common/shared_memory.cuh"
#include "filter_tiles.cuh"

namespace spikefront::kernels {

/// In the order in which they get a segment.
enum class Role { read, forwards, backwards, write };

inline constexpr int roles = 4;
inline constexpr int team_threads = roles * warp_size;
inline constexpr int max_teams = 4;

template <class T>
using TeamTiles = FilterTile<T>[roles];

template <class T>
struct alignas(pack_bytes) SectionState : detail::CascadeState<T, 1> {};

/// Each section is a sample behind the one before it, so that none waits for another within a step.
/// A result therefore comes `Size - 1` steps late, which the backward pass makes up for.
template <class T, int Size>
struct StaggeredCascade {
  SectionState<T> sections[Size] = {};

  __device__ void rest_at(T value) {
    *this = {};
    sections[0].input = value;
  }

  __device__ T step(const detail::Cascade<T>& cascade, T value, bool held = false) {
#pragma unroll
    for (int i = Size - 1; i >= 0; --i) {
      const detail::Cascade<T> alone{.sections = {cascade.sections[i]}};
      sections[i].step(alone, i == 0 ? value : sections[i - 1].output[0], i == 0 && held);
    }
    return sections[Size - 1].output[0];
  }

  /// In memory, the states of a warp's lanes are interleaved.
  __device__ void store(SectionState<T>* own) const {
#pragma unroll
    for (int i = 0; i < Size; ++i) own[std::int64_t{i} * warp_size] = sections[i];
  }

  __device__ void load(const SectionState<T>* own) {
#pragma unroll
    for (int i = 0; i < Size; ++i) sections[i] = own[std::int64_t{i} * warp_size];
  }
};

/// Where the forward pass of a run that stops at `stop` leaves its last result.
__host__ __device__ inline int last_result(int stop, int sections) { return stop + sections - 2; }

/// A bit for each sample of a segment, set if the forward pass holds it.
using HeldBits = __uint128_t;

__device__ inline bool take_lowest(HeldBits& bits) {
  const bool lowest = (bits & 1) != 0;
  bits >>= 1;
  return lowest;
}

/// A warp for each segment of each block.
template <class In, class T>
__global__ void pack_held_bits(const __grid_constant__ detail::ZeroPhaseJob<In, T, Device> job,
                               const FilterPlan plan, HeldBits* held) {
  await_previous_kernel();
  const std::int64_t warp = grid_index() / warp_size;
  const std::int64_t block = warp / plan.segments;
  if (block >= plan.blocks) return;
  const std::int64_t first = plan.origin(job.grid, block) + warp % plan.segments * segment_size<T>;
  const SampleRange run = job.grid.run_of(plan.first_block + block, job.input.range());
  HeldBits bits = 0;
  for (int i = 0; i < segment_size<T>; i += warp_size) {
    const std::int64_t sample = first + i + lane_index();
    bits |= HeldBits{__ballot_sync(all_lanes, sample < run.start || job.holds_padded(sample))} << i;
  }
  if (lane_index() == 0) held[warp] = bits;
}

/// Calls `step` with each value of the lane's segment.
template <int Unroll, class T, class Step>
__device__ void pass_over(FilterTile<T>& tile, Step step) {
  Pack<T> next = tile.own_pack(0);
#pragma unroll Unroll
  for (int pack = 1; pack <= segment_packs; ++pack) {
    const Pack<T> values = next;
    if (pack < segment_packs) next = tile.own_pack(pack);
#pragma unroll
    for (int i = 0; i < pack_size<T>; ++i) step(values[i]);
  }
}

/// Replaces each value of the lane's segment with `step(value)`.
///
/// Both passes share one loop, so that it stays in the smallest instruction cache. For that, each
/// reverses the values within a pack, and they differ only in the order of the packs.
template <int Unroll, class T, class Step>
__device__ void step_through(FilterTile<T>& tile, bool backwards, Step step) {
  const int stride = backwards ? -warp_size : warp_size;
  Pack<T>* place = &tile.own_pack(backwards ? segment_packs - 1 : 0);
  Pack<T> values = *place;
#pragma unroll Unroll
  for (int left = segment_packs; left > 0; --left, place += stride) {
    Pack<T> results;
#pragma unroll
    for (int i = 0; i < pack_size<T>; ++i) results[pack_size<T> - 1 - i] = step(values[i]);
    if (left > 1) values = place[stride];
    *place = results;
  }
}

/// The segments from `first` to `last`.
struct Segments {
  int first = INT_MAX;
  int last = -1;

  __device__ bool contain(int segment) const { return first <= segment && segment <= last; }
};

/// The order in which a team visits its segments: up to the top, and from there down.
struct Route {
  int start;
  int top;
  int bottom;

  __device__ int ascent() const { return top - start; }
  __device__ int visits() const { return ascent() + (top - bottom) + 1; }
  __device__ int segment(int visit) const { return top - abs(start + visit - top); }
};

/// One lane's part in each of the roles. Its route may pass segments that only other lanes need,
/// and it then filters whatever its part of the tile holds.
template <class In, class T, int Size>
class FilterLane {
 public:
  using Job = detail::ZeroPhaseJob<In, T, Device>;

  /// `held` is null if nothing is blanked.
  __device__ FilterLane(const Job& job, const FilterPlan& plan, const HeldBits* held,
                        SectionState<T>* checkpoints, int team, std::int64_t index)
      : job_(job),
        team_(team),
        task_(job, plan, index),
        held_(held == nullptr ? nullptr : held + task_.block * plan.segments),
        checkpoints_(checkpoints + index / warp_size * plan.checkpoints * Size * warp_size +
                     lane_index()) {
    if (task_.input != nullptr) {
      const int last = last_result(task_.run.stop, Size) / segment_size<T>;
      run_ = {task_.run.start / segment_size<T>, last};
      descent_ = {task_.wanted.start / segment_size<T>, last};
    }
    const auto least = [](int value) {
      return static_cast<int>(warp_min(static_cast<std::uint32_t>(value)));
    };
    const int top = plan.segments - least(plan.segments - max(run_.last, 0));
    route_ = {least(min(run_.first, top)), top, least(min(descent_.first, top))};
  }

  __device__ void read() const {
    const std::int64_t stride = job_.input.sample_stride();
    finish_route(Role::read, 0, [&](int visit, FilterTile<T>& tile) {
      prefetch_segment(task_, stride, route_.segment(visit + 1));
      const int segment = route_.segment(visit);
      if (run_.contain(segment)) read_segment(task_, stride, segment, tile);
    });
  }

  __device__ void filter(Role role) const {
    State state;
    if (role == Role::forwards) {
      ascend(state);
    } else {
      sit_out(static_cast<int>(role) + route_.ascent());
    }
    descend(role, state);
  }

  __device__ void write() const {
#pragma unroll 1
    for (int i = task_.wanted.start; task_.input == nullptr && i < task_.wanted.stop; ++i) {
      task_.output[i * job_.output.sample_stride()] = 0;
    }
    sit_out(static_cast<int>(Role::write) + route_.ascent());
    finish_route(Role::write, route_.ascent(), [&](int visit, FilterTile<T>& tile) {
      write_segment(task_, job_.output, route_.segment(visit), tile);
    });
  }

 private:
  using State = StaggeredCascade<T, Size>;

  /// No other warp of the team computes meanwhile, so nothing here would hide a slow step.
  __device__ void ascend(State& state) const {
    sit_out(static_cast<int>(Role::forwards));
    HeldBits next_bits = held_in(route_.start);
    visit_each(0, route_.ascent(), [&](int visit, FilterTile<T>& tile) {
      const int segment = route_.start + visit;
      if (__any_sync(all_lanes, segment == run_.first)) {
        if (segment == run_.first) state.rest_at(tile.own(0));
      }
      if (descent_.contain(segment)) state.store(checkpoint(segment));
      HeldBits bits = next_bits;
      const bool holds = __any_sync(all_lanes, bits != 0);
      next_bits = held_in(segment + 1);
      if (holds) {
        pass_over<1>(tile, [&](T x) { state.step(job_.cascade, x, take_lowest(bits)); });
      } else {
        pass_over<3>(tile, [&](T x) { state.step(job_.cascade, x); });
      }
    });
  }

  __device__ void descend(Role role, State state) const {
    const bool backwards = role == Role::backwards;
    const T factor = backwards ? job_.scale(task_.channel) : job_.cascade.gain;
    const int resting_segment = backwards ? run_.last : run_.first;
    // What a visit needs from memory is loaded during the one before.
    State next_state = state;
    HeldBits next_bits = backwards ? 0 : held_in(route_.top);
    finish_route(role, route_.ascent(), [&](int visit, FilterTile<T>& tile) {
      const int segment = route_.segment(visit);
      if (!backwards) state = next_state;
      if (__any_sync(all_lanes, segment == resting_segment)) {
        if (segment == resting_segment)
          state.rest_at(backwards ? fill_after_run(tile) : tile.own(0));
      }
      if (!backwards && descent_.contain(segment - 1)) next_state.load(checkpoint(segment - 1));
      HeldBits bits = next_bits;
      const bool holds = __any_sync(all_lanes, bits != 0);
      if (!backwards) next_bits = held_in(segment - 1);
      if (holds) {
        step_through<1>(tile, false, [&](T x) {
          return state.step(job_.cascade, x, take_lowest(bits)) * factor;
        });
      } else {
        step_through<3>(tile, backwards, [&](T x) { return state.step(job_.cascade, x) * factor; });
      }
    });
  }

  __device__ HeldBits held_in(int segment) const {
    return held_ != nullptr && run_.contain(segment) ? held_[segment] : 0;
  }

  __device__ SectionState<T>* checkpoint(int segment) const {
    return checkpoints_ + (segment - descent_.first) * Size * warp_size;
  }

  /// Fills the rest of the last segment with the forward pass's last result, and returns that.
  __device__ T fill_after_run(FilterTile<T>& tile) const {
    const auto result = [&](int index) -> T& { return tile.own(index ^ (pack_size<T> - 1)); };
    const int end = last_result(task_.run.stop, Size) % segment_size<T>;
    const T last = result(end);
#pragma unroll 1
    for (int i = end + 1; i < segment_size<T>; ++i) result(i) = last;
    return last;
  }

  /// Calls `work(visit, tile)` at each beat. Every role is one beat behind the one before.
  template <class Work>
  __device__ void visit_each(int first, int stop, Work work) const {
    TeamTiles<T>& tiles = dynamic_shared<TeamTiles<T>>()[team_];
#pragma unroll 1
    for (int visit = first; visit < stop; ++visit) {
      work(visit, tiles[visit % roles]);
      end_beat();
    }
  }

  /// The visits from `first` to the end of the route, and then the beats of the later roles.
  template <class Work>
  __device__ void finish_route(Role role, int first, Work work) const {
    visit_each(first, route_.visits(), work);
    sit_out(roles - 1 - static_cast<int>(role));
  }

  __device__ void sit_out(int beats) const {
#pragma unroll 1
    for (int beat = 0; beat < beats; ++beat) end_beat();
  }

  /// Each team has a barrier of its own.
  __device__ void end_beat() const {
    __syncwarp();
    asm volatile("barrier.sync %0, %1;" : : "r"(team_), "n"(team_threads) : "memory");
  }

  const Job& job_;
  int team_;
  FilterTask<In, T> task_;
  const HeldBits* held_;
  SectionState<T>* checkpoints_;
  Segments run_;
  Segments descent_;  ///< Those that the backward pass needs.
  Route route_;
};

template <class In, class T, int Size>
__global__ __launch_bounds__(max_teams* team_threads, 1) void filter_zero_phase(
    const __grid_constant__ detail::ZeroPhaseJob<In, T, Device> job,
    const __grid_constant__ FilterPlan plan, const HeldBits* held, SectionState<T>* checkpoints) {
  // The shuffle tells the compiler that all lanes take the same branches.
  const int teams = block_threads() / team_threads;
  const int team = __shfl_sync(all_lanes, warp_index() % teams, 0);
  const int turn = __shfl_sync(all_lanes, warp_index() / teams, 0);
  const FilterLane<In, T, Size> lane(
      job, plan, held, checkpoints, team,
      (std::int64_t{blockIdx.x} * teams + team) * warp_size + lane_index());
  // Warps go to the four schedulers in turn, and this order spreads the arithmetic over them.
  if (turn < 2) return lane.filter(turn == 0 ? Role::forwards : Role::backwards);
  turn == 2 ? lane.write() : lane.read();
}

}  // namespace spikefront::kernels
