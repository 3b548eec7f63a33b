#pragma once

// A block takes one patch and an interval of samples through a tile in shared memory, there and
// back. A warp makes one band, and each lane a few samples of all its rows. A band is dense over
// the inputs that any of its rows names, so a sum that comes out NaN is redone without that
// padding.

#include <cstddef>
#include <cstdint>

#include "common/pack.cuh"
#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/matrix.hpp"

namespace spikefront::kernels {

inline constexpr int band_rows = detail::band_rows<Device>;
inline constexpr int patch_bands = detail::patch_bands<Device>;
inline constexpr int patch_rows = band_rows * patch_bands;
inline constexpr int matrix_threads = patch_bands * warp_size;
/// Three blocks fit on a multiprocessor of an H100, so that one computes while the others copy.
inline constexpr std::size_t most_matrix_bytes = 75 << 10;

/// An interval of some channels, with a row for each.
template <class T>
struct MatrixTile {
  static constexpr int lane_samples = pack_size<T>;
  static constexpr int length = lane_samples * warp_size;
  /// Odd, so that neither a row nor a column has a bank conflict.
  static constexpr int pitch = length + 1;

  T* values;
  std::int64_t start;
  int samples;

  /// Calls `visit(cell, value)` for each cell of the first `rows` rows, with the value
  /// of `traces` that belongs there, in an order that coalesces.
  template <class Value, class Visit>
  __device__ __forceinline__ void pair_with(const Traces<Value, Device>& traces,
                                            const std::int32_t* channels, int rows,
                                            Visit visit) const {
    if (traces.is_time_major()) {
      for (int row = lane_index(); row < rows; row += warp_size) {
        Value* value = traces.data + (start + warp_index()) * traces.pitch + channels[row];
#pragma unroll 4
        for (int i = warp_index(); i < samples; i += patch_bands) {
          visit(values + row * pitch + i, value);
          value += patch_bands * traces.pitch;
        }
      }
    } else {
#pragma unroll 4
      for (int row = warp_index(); row < rows; row += patch_bands) {
        Value* const first = traces.data + channels[row] * traces.pitch + start;
#pragma unroll
        for (int v = 0; v < lane_samples; ++v) {
          const int i = v * warp_size + lane_index();
          if (i < samples) visit(values + row * pitch + i, first + i);
        }
      }
    }
  }
};

template <class T>
struct alignas(pack_bytes) BandColumn {
  T weights[band_rows];
};

template <class T>
using BandSums = T[band_rows][MatrixTile<T>::lane_samples];

/// `values` is the lane's first in the column's row of the tile.
template <class Weight, class T>
__device__ __forceinline__ void add_column(BandColumn<Weight> column, const T* values,
                                           BandSums<T>& sums) {
#pragma unroll
  for (int v = 0; v < MatrixTile<T>::lane_samples; ++v) {
    const T value = values[std::int64_t{v} * warp_size];
#pragma unroll
    for (int r = 0; r < band_rows; ++r)
      sums[r][v] = detail::fused(T{column.weights[r]}, value, sums[r][v]);
  }
}

/// Puts a lane's sums into its warp's rows of the tile, and returns whether one is NaN.
template <class T>
__device__ __forceinline__ bool put_sums(const BandSums<T>& sums, const MatrixTile<T>& tile) {
  using Tile = MatrixTile<T>;
  T* const own = &tile.values[warp_index() * band_rows * Tile::pitch + lane_index()];
  bool has_nan = false;
#pragma unroll
  for (int r = 0; r < band_rows; ++r) {
#pragma unroll
    for (int v = 0; v < Tile::lane_samples; ++v) {
      // Adding zero turns -0 into +0, as the zeros of a band may or may not have done.
      own[r * Tile::pitch + v * warp_size] = sums[r][v] + T(0);
      has_nan |= detail::is_nan(sums[r][v]);
    }
  }
  return has_nan;
}

/// The columns that a warp is working through.
template <class T>
struct HeldColumns {
  BandColumn<T> columns[warp_size];
  int cells[warp_size];  ///< Where the row of each column's input starts in the tile.
};

/// One sum of a band, from global memory and without the zeros.
template <class T>
__device__ T sum_without_zeros(const detail::MatrixJob<T, Device>& job, int row,
                               std::int64_t sample) {
  const int band = row / band_rows;
  const std::int32_t* const inputs = job.patches[band / patch_bands];
  T sum = 0;
#pragma unroll 1
  for (auto column = job.slots.offsets[band]; column < job.slots.offsets[band + 1]; ++column) {
    const T weight = job.weights[column * band_rows + row % band_rows];
    if (weight == 0) continue;
    sum = detail::fused(weight, job.input(inputs[job.slots.entries[column]], sample), sum);
  }
  return sum + T(0);
}

/// The tile holds `capacity` rows, and at least `patch_rows`. A patch with more inputs takes turns.
template <class T>
__global__ void __launch_bounds__(matrix_threads, 3)
    multiply_patches(detail::MatrixJob<T, Device> job, int capacity) {
  using Tile = MatrixTile<T>;
  const auto patch = static_cast<int>(blockIdx.x % job.patches.count);
  const std::int64_t start = std::int64_t{blockIdx.x / job.patches.count} * Tile::length;
  auto* const all_held = dynamic_shared<HeldColumns<T>>();
  HeldColumns<T>& held = all_held[warp_index()];
  const Tile tile{reinterpret_cast<T*>(all_held + patch_bands), start,
                  static_cast<int>(lesser<std::int64_t>(Tile::length, job.input.samples - start))};

  const int band = patch * patch_bands + warp_index();
  std::int64_t next = job.slots.offsets[min(band, job.slots.count)];
  const std::int64_t stop = job.slots.offsets[min(band + 1, job.slots.count)];
  // Each lane fetches a column ahead of its use.
  BandColumn<T> column;
  int slot;
  const auto fetch_column = [&] {
    const std::int64_t own = next + lane_index();
    slot = own < stop ? job.slots.entries[own] : INT32_MAX;
    if (own < stop) column = reinterpret_cast<const BandColumn<T>*>(job.weights)[own];
  };
  fetch_column();

  BandSums<T> sums = {};
  const int inputs = job.patches.size(patch);
  for (int first = 0; first < inputs; first += capacity) {
    tile.pair_with(job.input, job.patches[patch] + first, min(capacity, inputs - first),
                   [](T* cell, const T* value) { copy_to_shared(cell, value); });
    wait_for_copies();
    __syncthreads();
    while (const int count = __popc(__ballot_sync(all_lanes, slot < first + capacity))) {
      if (lane_index() < count) {
        held.columns[lane_index()] = column;
        held.cells[lane_index()] = (slot - first) * Tile::pitch;
      }
      __syncwarp();
      next += count;
      fetch_column();
#pragma unroll 4
      for (int k = 0; k < count; ++k)
        add_column(held.columns[k], tile.values + held.cells[k] + lane_index(), sums);
      __syncwarp();
    }
    __syncthreads();
  }

  if (put_sums(sums, tile) && band < job.slots.count) {
    T* const own = &tile.values[warp_index() * band_rows * Tile::pitch + lane_index()];
#pragma unroll 1
    for (int r = 0; r < band_rows; ++r) {
#pragma unroll 1
      for (int i = 0; i + lane_index() < tile.samples; i += warp_size) {
        T& sum = own[r * Tile::pitch + i];
        if (!detail::is_nan(sum)) continue;
        sum = sum_without_zeros(job, band * band_rows + r, start + i + lane_index());
      }
    }
  }
  __syncthreads();
  const int first_row = patch * patch_rows;
  tile.pair_with(job.output, job.outputs + first_row,
                 min(patch_rows, job.output.channels - first_row),
                 [](const T* cell, T* value) { *value = *cell; });
}

}  // namespace spikefront::kernels
