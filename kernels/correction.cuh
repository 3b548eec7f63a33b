#pragma once

// As in matrix.cuh, a warp makes a band of rows from a tile in shared memory. But the matrix
// changes with every step, so a block first assembles its own patch of it from the table. It then
// takes the whole step through that, tile after tile.

#include <cstdint>

#include "matrix.cuh"
#include "spikefront/detail/correction.hpp"

namespace spikefront::kernels {

/// The places from `start` to before `stop`.
struct Places {
  int start = INT32_MAX;
  int stop = 0;

  __device__ Places joined_with(Places other) const {
    return {min(start, other.start), max(stop, other.stop)};
  }
};

/// The part of a band's weights that its warp is working through.
struct AssembledBand {
  static constexpr int most_columns = patch_rows;

  BandColumn<float> columns[most_columns];
  Places inputs;  ///< Of the whole band.
};

/// The entries of the table for one row of the band in each of a warp's first lanes.
struct LaneEntries {
  std::int64_t start = 0;
  int count = 0;

  __device__ LaneEntries of_row(int row) const {
    return {__shfl_sync(all_lanes, start, row), __shfl_sync(all_lanes, count, row)};
  }
};

template <class T>
__device__ Places inputs_of(const detail::CorrectionJob<T, Device>& job, LaneEntries own) {
  Places places;
  if (own.count > 0)
    places = {job.inputs.entries[own.start], job.inputs.entries[own.start + own.count - 1] + 1};
  return {warp_reduce(places.start, lesser<int>), warp_reduce(places.stop, greater<int>)};
}

template <class T>
__device__ void assemble(const detail::CorrectionJob<T, Device>& job, LaneEntries own,
                         Places wanted, AssembledBand& band) {
  for (int k = lane_index(); k < wanted.stop - wanted.start; k += warp_size) band.columns[k] = {};
  __syncwarp();
#pragma unroll
  for (int r = 0; r < band_rows; ++r) {
    const LaneEntries row = own.of_row(r);
    for (int i = lane_index(); i < row.count; i += warp_size) {
      const int place = job.inputs.entries[row.start + i];
      const float weight = job.weights[row.start + i];
      if (place >= wanted.start && place < wanted.stop)
        band.columns[place - wanted.start].weights[r] = weight;
    }
  }
  __syncwarp();
}

/// Works out again, without the zeros of the band, those of a warp's sums that are NaN.
template <class T>
__device__ __noinline__ void mend_sums(const detail::CorrectionJob<T, Device>& job, LaneEntries own,
                                       MatrixTile<T> tile) {
  for (int r = 0; r < band_rows; ++r) {
    const LaneEntries row = own.of_row(r);
    for (int i = lane_index(); i < tile.samples; i += warp_size) {
      T& cell = tile.values[(warp_index() * band_rows + r) * MatrixTile<T>::pitch + i];
      if (!detail::is_nan(cell)) continue;
      T sum = 0;
      for (std::int64_t entry = row.start; entry < row.start + row.count; ++entry) {
        const T value = job.input(job.channels[job.inputs.entries[entry]], tile.start + i);
        sum = detail::fused(T{job.weights[entry]}, value, sum);
      }
      cell = sum + T(0);
    }
  }
}

/// The tile holds `capacity` rows, and at least `patch_rows`. A patch with more inputs, or with a
/// band that is too wide to be held, takes turns and is assembled anew for each.
template <class T>
__global__ void __launch_bounds__(matrix_threads, 3)
    correct_patches(const __grid_constant__ detail::CorrectionJob<T, Device> job, int patches,
                    int capacity) {
  using Tile = MatrixTile<T>;
  const int first_row = static_cast<int>(blockIdx.x % patches) * patch_rows;
  const std::int64_t step = blockIdx.x / patches;
  const SampleRange samples = job.samples_of(step);
  if (samples.start >= samples.stop) return;
  auto* const bands = dynamic_shared<AssembledBand>();
  AssembledBand& band = bands[warp_index()];

  LaneEntries own;
  if (const int place = first_row + warp_index() * band_rows + lane_index();
      lane_index() < band_rows && place < job.input.channels) {
    const int row = job.row_of(place, step);
    own = {job.inputs.offsets[row], job.inputs.size(row)};
  }
  const Places inputs = inputs_of(job, own);
  if (lane_index() == 0) band.inputs = inputs;
  __syncthreads();
  Places patch;
  bool is_held = true;
  for (int b = 0; b < patch_bands; ++b) {
    patch = patch.joined_with(bands[b].inputs);
    is_held &= bands[b].inputs.stop - bands[b].inputs.start <= AssembledBand::most_columns;
  }
  const int turn = is_held ? capacity : AssembledBand::most_columns;
  const bool takes_turns = patch.stop - patch.start > turn;
  if (!takes_turns) assemble(job, own, inputs, band);

  for (std::int64_t start = samples.start; start < samples.stop; start += Tile::length) {
    const Tile tile{reinterpret_cast<T*>(bands + patch_bands), start,
                    static_cast<int>(lesser<std::int64_t>(Tile::length, samples.stop - start))};
    BandSums<T> sums = {};
    for (int first = patch.start; first < patch.stop; first += turn) {
      tile.pair_with(job.input, job.channels + first, min(turn, patch.stop - first),
                     [](T* cell, const T* value) { copy_to_shared(cell, value); });
      const Places wanted{max(first, inputs.start), min(first + turn, inputs.stop)};
      if (takes_turns) assemble(job, own, wanted, band);
      wait_for_copies();
      __syncthreads();
#pragma unroll 4
      for (int k = 0; k < wanted.stop - wanted.start; ++k) {
        add_column(band.columns[k],
                   tile.values + (wanted.start - first + k) * Tile::pitch + lane_index(), sums);
      }
      __syncthreads();
    }
    if (__any_sync(all_lanes, put_sums(sums, tile))) mend_sums(job, own, tile);
    __syncthreads();
    tile.pair_with(job.output, job.channels + first_row,
                   min(patch_rows, job.output.channels - first_row),
                   [](const T* cell, T* value) { *value = *cell; });
    __syncthreads();
  }
}

}  // namespace spikefront::kernels
