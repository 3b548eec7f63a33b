#pragma once

// How the zero-phase filter cuts its runs into segments, and moves those between the traces and
// tiles in shared memory.

#include <cstdint>

#include "common/pack.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/filter.hpp"

namespace spikefront::kernels {

/// Four tiles then take 48 kB, so that every GPU has room for one team, and most for several.
inline constexpr int segment_packs = 24;
template <class T>
inline constexpr int segment_size = segment_packs * pack_size<T>;

/// A segment for each lane of a warp.
template <class T>
struct FilterTile {
  Pack<T> packs[segment_packs][warp_size];

  __device__ T& operator()(int lane, int index) {
    return packs[index / pack_size<T>][lane][index % pack_size<T>];
  }
  __device__ T& own(int index) { return (*this)(lane_index(), index); }
  __device__ Pack<T>& own_pack(int index) { return packs[index][lane_index()]; }
};

/// The blocks of the grid that a launch filters.
struct FilterPlan {
  std::int64_t first_block;
  std::int64_t blocks;
  int lead;         ///< The samples from a block's position 0 to its start.
  int segments;     ///< From position 0 to the end of the longest run.
  int checkpoints;  ///< The most segments from the start of a block's output to the end of its run.

  __device__ std::int64_t origin(const detail::BlockGrid& grid, std::int64_t index) const {
    return grid.block(first_block + index).start - lead;
  }
};

/// Samples, counted from the start of a block's segment 0.
struct Positions {
  int start = 0;
  int stop = 0;

  __device__ int size() const { return stop - start; }
  __device__ bool contains(int position) const { return start <= position && position < stop; }
  __device__ int nearest(int position) const { return min(max(position, start), stop - 1); }

  /// Those among `size` positions from `first` on, counted from there.
  __device__ Positions part(int first, int size) const {
    return {min(max(start - first, 0), size), min(max(stop - first, 0), size)};
  }
};

/// A lane's work: one channel of one block. Its two pointers are to position 0, which may lie
/// outside the traces.
template <class In, class T>
struct FilterTask {
  std::int64_t block;  ///< Counted from the plan's first.
  int channel;
  const In* input = nullptr;  ///< Null if there is nothing to filter.
  T* output;
  Positions wanted;
  Positions run;
  Positions stored;  ///< What the input has, as far as the plan's segments go.

  /// `index` may be past the last task, and nothing is then wanted.
  __device__ FilterTask(const detail::ZeroPhaseJob<In, T, Device>& job, const FilterPlan& plan,
                        std::int64_t index)
      : block(index / job.output.channels), channel(static_cast<int>(index % job.output.channels)) {
    const std::int64_t origin = plan.origin(job.grid, block);
    const auto positions_of = [&](SampleRange range) {
      range = range.within({origin, origin + plan.segments * segment_size<T>});
      return Positions{static_cast<int>(range.start - origin),
                       static_cast<int>(range.stop - origin)};
    };
    output = &job.output(channel, origin);
    wanted = positions_of(job.grid.block(plan.first_block + block).within(job.output.range()));
    const int column = detail::column_of(job.columns, channel, job.input.channels);
    if (column < 0 || wanted.size() == 0) return;
    input = &job.input(column, origin);
    run = positions_of(job.grid.run_of(plan.first_block + block, job.input.range()));
    stored = positions_of(job.input.range());
  }

  __device__ bool stores_all_of(int segment) const {
    return stored.start <= segment * segment_size<T> &&
           (segment + 1) * segment_size<T> <= stored.stop;
  }
};

/// The compiler would convert from 16 bits, which is much slower than from 32.
template <class T, class In>
__device__ T converted(In value) {
  if constexpr (std::is_integral_v<In> && sizeof(T) == 4) {
    return __int2float_rn(value);
  } else {
    return T(value);
  }
}

/// Fills the lane's segment from `next()`, which gives `Width` values. `Packs` are in flight.
template <int Packs, int Width, class T, class Next>
__device__ void fill_segment(FilterTile<T>& tile, Next next) {
#pragma unroll 1
  for (int done = 0; done < segment_packs; done += Packs) {
    Pack<T> packs[Packs];
#pragma unroll
    for (int i = 0; i < Packs * pack_size<T>; i += Width) {
      const auto values = next();
#pragma unroll
      for (int j = 0; j < Width; ++j) {
        packs[(i + j) / pack_size<T>][(i + j) % pack_size<T>] = converted<T>(values[j]);
      }
    }
#pragma unroll
    for (int i = 0; i < Packs; ++i) tile.own_pack(done + i) = packs[i];
  }
}

/// The warps that filter leave this one few turns, so it waits for memory only once if it can.
template <class In, class T>
__device__ void read_segment(const FilterTask<In, T>& task, std::int64_t stride, int segment,
                             FilterTile<T>& tile) {
  int position = segment * segment_size<T>;
  const In* source = task.input + position * stride;
  if (!task.stores_all_of(segment)) {
    // This is `padded_sample` without its branch, which would leave only one load in flight.
    const T first = converted<T>(task.input[task.stored.start * stride]);
    const T last = converted<T>(task.input[(task.stored.stop - 1) * stride]);
    fill_segment<segment_packs / 4, 1>(tile, [&] {
      const int place = task.run.nearest(position++);
      const int end = task.stored.nearest(place);
      const T value = converted<T>(task.input[(2 * end - place) * stride]);
      return Pack<T, 1>{place == end ? value : T(2) * (place < end ? first : last) - value};
    });
  } else if (stride == 1 && misalignment(source) == 0) {
    fill_segment<segment_packs, pack_size<In>>(tile, [&] {
      const Pack<In> values = Pack<In>::load(source);
      source += pack_size<In>;
      return values;
    });
  } else {
    fill_segment<segment_packs, 1>(tile, [&] {
      const Pack<In, 1> value{*source};
      source += stride;
      return value;
    });
  }
}

/// Brings a segment into L2. The lanes share time-major rows, so each asks for only a few.
template <class In, class T>
__device__ void prefetch_segment(const FilterTask<In, T>& task, std::int64_t stride, int segment) {
  if (!task.stores_all_of(segment)) return;
  constexpr int step = segment_size<T> / 3;
  const In* source = task.input + (segment * segment_size<T> + lane_index() % step) * stride;
#pragma unroll
  for (int i = 0; i < segment_size<T>; i += step, source += step * stride) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(source));
  }
}

/// Writes the `wanted` part of each lane's segment to `data[offset]`, `Width` values in each store.
/// Several lanes go along one row, or each would touch a cache line of its own.
template <int Width, class T>
__device__ void write_along_rows(FilterTile<T>& tile, Positions wanted, T* data,
                                 std::int64_t offset) {
  constexpr int piece = 64 / sizeof(T);
  constexpr int lanes_in_row = piece / Width;
  const int first = lane_index() % lanes_in_row * Width;
#pragma unroll 1
  for (int done = 0; done < warp_size; done += warp_size / lanes_in_row) {
    const int row = done + lane_index() / lanes_in_row;
    T* const target = data + __shfl_sync(all_lanes, offset, row) + first;
    const Positions part{__shfl_sync(all_lanes, wanted.start, row) - first,
                         __shfl_sync(all_lanes, wanted.stop, row) - first};
    const T* const source = &tile(row, first);
#pragma unroll
    for (int i = 0; i < segment_size<T>; i += piece) {
      const auto values = Pack<T, Width>::load(source + i * warp_size);
      if (part.contains(i)) store_streaming(reinterpret_cast<Pack<T, Width>*>(target + i), values);
    }
  }
}

/// Called by a whole warp. The stores leave L2 to the input and the states, which are read again.
template <class In, class T>
__device__ void write_segment(const FilterTask<In, T>& task, const Traces<T, Device>& output,
                              int segment, FilterTile<T>& tile) {
  const int position = segment * segment_size<T>;
  const Positions wanted =
      task.input == nullptr ? Positions{} : task.wanted.part(position, segment_size<T>);
  if (__all_sync(all_lanes, wanted.size() == 0)) return;
  T* target = task.output + position * output.sample_stride();
  if (!output.is_time_major()) {
    const bool in_packs = (misalignment(target) | wanted.start | wanted.stop) % pack_size<T> == 0;
    if (__all_sync(all_lanes, in_packs)) {
      write_along_rows<pack_size<T>>(tile, wanted, output.data, target - output.data);
    } else {
      write_along_rows<1>(tile, wanted, output.data, target - output.data);
    }
  } else if (wanted.size() == segment_size<T>) {
#pragma unroll 2
    for (int i = 0; i < segment_packs; ++i) {
      const Pack<T> pack = tile.own_pack(i);
#pragma unroll
      for (int j = 0; j < pack_size<T>; ++j, target += output.pitch) {
        store_streaming(target, pack[j]);
      }
    }
  } else {
#pragma unroll 4
    for (int i = wanted.start; i < wanted.stop; ++i) target[i * output.pitch] = tile.own(i);
  }
}

}  // namespace spikefront::kernels
