#pragma once

// A block holds a tile of a few samples of every channel in shared memory, so the traces are read
// once and written once. An estimator, from mean.cuh or median_*.cuh, gives:
//   lanes              how many threads work on one sample of one group: 1 or a warp
//   max_threads        the largest block that its registers allow
//   estimate(sample)   the reference of a `GroupSample` that is not empty

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "common/pack.cuh"
#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/reference.hpp"

namespace spikefront::kernels {

/// A channel's place in a row of the tile. With this gap after every 32 channels, and an odd pitch,
/// neither a pack nor a warp meets a bank twice, along channels or along time.
__host__ __device__ constexpr int slot_of(int channel) {
  return channel + static_cast<int>(static_cast<unsigned>(channel) / warp_size);
}

/// One sample of one group's channels.
template <class T>
struct GroupSample {
  const T* row;
  const std::int32_t* members;   ///< Null if the group is all channels.
  const std::int32_t* group_of;  ///< Null if the group is all channels.
  int group;
  int size;
  T* workspace;  ///< The warp's own.

  __device__ int channel(int index) const { return members == nullptr ? index : members[index]; }
  __device__ T operator[](int index) const { return row[slot_of(channel(index))]; }
};

struct TilePlan {
  int samples;
  int pitch;
  int workspace;  ///< Values for each warp.
  int values;     ///< In all: the tile, the references and the workspaces.
  bool loads_packs;
  bool stores_packs;
};

/// Moves a tile between global and shared memory, `Size` values at a time. A thread keeps to a
/// column while it goes down the rows, so that its addresses only need additions.
template <class T, bool TimeMajor, int Size>
class TileMover {
 public:
  __device__ TileMover(T* tile, int pitch, int rows, int row_length)
      : tile_(tile), pitch_(pitch), rows_(rows), row_length_(row_length) {
    const unsigned across = lesser(row_length / Size, block_threads());
    row_step_ = static_cast<int>(blockDim.x / across);
    first_row_ = static_cast<int>(threadIdx.x / across);
    column_step_ = static_cast<int>(across) * Size;
    first_column_ =
        first_row_ < row_step_ ? thread_index() * Size - first_row_ * column_step_ : row_length;
  }

  /// Single values go straight to shared memory without waiting, so that all are in flight at once.
  template <bool TileIsShared>
  __device__ void load(const T* input, std::int64_t input_pitch) const {
    constexpr int in_flight = 6;
    for (int column = first_column_; column < row_length_; column += column_step_) {
      const T* source = input + first_row_ * input_pitch + column;
      const std::int64_t stride = row_step_ * input_pitch;
      if constexpr (Size == 1 && TileIsShared) {
#pragma unroll 4
        for (int row = first_row_; row < rows_; row += row_step_, source += stride) {
          __pipeline_memcpy_async(&at(row, column, 0), source, sizeof(T));
        }
      } else {
        for (int row = first_row_; row < rows_; row += in_flight * row_step_) {
          Pack<T, Size> packs[in_flight];
#pragma unroll
          for (int p = 0; p < in_flight; ++p, source += stride) {
            if (row + p * row_step_ < rows_) packs[p] = Pack<T, Size>::load(source);
          }
#pragma unroll
          for (int p = 0; p < in_flight; ++p) {
            if (row + p * row_step_ >= rows_) break;
#pragma unroll
            for (int i = 0; i < Size; ++i) at(row + p * row_step_, column, i) = packs[p][i];
          }
        }
      }
    }
    if constexpr (Size == 1 && TileIsShared) {
      __pipeline_commit();
      __pipeline_wait_prior(0);
    }
  }

  /// `references` is `[groups, tile_samples]`, and `group_of(channel)` may be -1.
  template <class GroupOf>
  __device__ void subtract(const T* references, int tile_samples, GroupOf group_of, T* output,
                           std::int64_t output_pitch) const {
    for (int column = first_column_; column < row_length_; column += column_step_) {
      int groups[Size];
#pragma unroll
      for (int i = 0; i < Size; ++i) groups[i] = TimeMajor ? group_of(column + i) : 0;
      T* target = output + first_row_ * output_pitch + column;
      const std::int64_t stride = row_step_ * output_pitch;
#pragma unroll 4
      for (int row = first_row_; row < rows_; row += row_step_, target += stride) {
        Pack<T, Size> pack;
#pragma unroll
        for (int i = 0; i < Size; ++i) {
          const int group = TimeMajor ? groups[i] : group_of(row);
          const int sample = TimeMajor ? row : column + i;
          pack[i] = at(row, column, i);
          if (group >= 0) pack[i] -= references[group * tile_samples + sample];
        }
        pack.store(target);
      }
    }
  }

 private:
  /// The `i`-th value of the pack at a row and column of global memory.
  __device__ T& at(int row, int column, int i) const {
    return TimeMajor ? (tile_ + slot_of(column))[row * pitch_ + i]
                     : (tile_ + (column + i) * pitch_)[slot_of(row)];
  }

  T* tile_;
  int pitch_;
  int rows_;
  int row_length_;
  int first_row_;
  int row_step_;
  int first_column_;
  int column_step_;
};

/// Calls `use` with the mover that suits the layout, the alignment and this tile's length.
template <class T, class Use>
__device__ void with_mover(const Traces<const T, Device>& input, const TilePlan& plan, bool packs,
                           T* tile, int samples, Use use) {
  const int channels = input.channels;
  if (input.is_time_major()) {
    if (packs && channels % pack_size<T> == 0) {
      use(TileMover<T, true, pack_size<T>>{tile, plan.pitch, samples, channels});
    } else {
      use(TileMover<T, true, 1>{tile, plan.pitch, samples, channels});
    }
  } else if (packs && samples % pack_size<T> == 0) {
    use(TileMover<T, false, pack_size<T>>{tile, plan.pitch, channels, samples});
  } else {
    use(TileMover<T, false, 1>{tile, plan.pitch, channels, samples});
  }
}

template <class Estimator, bool TileIsShared, class T>
__device__ void subtract_in_tile(const detail::ReferenceJob<T, Device>& job, const TilePlan& plan,
                                 T* tile, std::int64_t offset) {
  const detail::GroupTable& groups = job.groups;
  T* const references = tile + plan.samples * plan.pitch;
  T* const workspace = references + groups.count * plan.samples + warp_index() * plan.workspace;
  const int samples =
      static_cast<int>(lesser<std::int64_t>(plan.samples, job.input.samples - offset));

  with_mover(job.input, plan, plan.loads_packs, tile, samples, [&](const auto& mover) {
    mover.template load<TileIsShared>(job.input.data + offset * job.input.sample_stride(),
                                      job.input.pitch);
  });
  __syncthreads();

  // The shuffle tells the compiler that a warp's lanes share their task, and so stay together.
  const int first_task =
      Estimator::lanes == 1 ? thread_index() : __shfl_sync(all_lanes, warp_index(), 0);
  for (int task = first_task; task < samples * groups.count;
       task += block_threads() / Estimator::lanes) {
    const int group = groups.members == nullptr ? 0 : task / samples;
    const int sample = task - group * samples;
    GroupSample<T> values{tile + sample * plan.pitch, nullptr,  groups.group_of, group,
                          job.input.channels,         workspace};
    if (groups.members != nullptr) {
      values.members = groups.members + groups.offsets[group];
      values.size = groups.size(group);
    }
    const T reference = values.size == 0 ? detail::not_a_number<T> : Estimator::estimate(values);
    if (thread_index() % Estimator::lanes != 0) continue;
    references[group * plan.samples + sample] = reference;
    if (job.reference.data != nullptr) {
      job.reference(group, job.reference.first_sample + offset + sample) = reference;
    }
  }
  if (job.output.data == nullptr) return;  // Only the references are wanted.
  __syncthreads();

  T* const output = job.output.data + offset * job.output.sample_stride();
  with_mover(job.input, plan, plan.stores_packs, tile, samples, [&](const auto& mover) {
    const auto subtract = [&](auto group_of) {
      mover.subtract(references, plan.samples, group_of, output, job.output.pitch);
    };
    if (groups.group_of == nullptr) {
      subtract([](int) { return 0; });
    } else {
      subtract([&](int channel) { return __ldg(groups.group_of + channel); });
    }
  });
}

template <class T, class Estimator>
__global__ __launch_bounds__(Estimator::max_threads) void subtract_reference(
    const detail::ReferenceJob<T, Device> job, const TilePlan plan) {
  // Backwards, to start on what the step before has left in L2, and leave the start for the next.
  subtract_in_tile<Estimator, true>(job, plan, dynamic_shared<T>(),
                                    std::int64_t{gridDim.x - 1 - blockIdx.x} * plan.samples);
}

/// For more channels than shared memory holds: each block keeps its tile in scratch memory.
template <class T, class Estimator>
__global__ __launch_bounds__(Estimator::max_threads) void subtract_reference_spilled(
    const detail::ReferenceJob<T, Device> job, const TilePlan plan, T* scratch) {
  for (std::int64_t offset = std::int64_t{blockIdx.x} * plan.samples; offset < job.input.samples;
       offset += std::int64_t{gridDim.x} * plan.samples) {
    subtract_in_tile<Estimator, false>(job, plan, scratch + std::int64_t{blockIdx.x} * plan.values,
                                       offset);
    __syncthreads();
  }
}

}  // namespace spikefront::kernels
