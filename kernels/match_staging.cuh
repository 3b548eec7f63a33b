#pragma once

// Copies the traces into the order in which the scores read them, and tames them on the way.

#include "common/pack.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/match.hpp"

namespace spikefront::kernels {

using detail::cell_length;
using detail::tile_cells;
using MatchingJob = detail::MatchingJob<Device>;

inline constexpr int cell_packs = cell_length / pack_size<float>;

/// The values of a cell, in registers.
struct Cell {
  Pack<float> packs[cell_packs];

  /// From packs that lie `stride` apart.
  __device__ static Cell load(const Pack<float>* first, int stride = 1) {
    Cell cell;
#pragma unroll
    for (int pack = 0; pack < cell_packs; ++pack, first += stride) cell.packs[pack] = *first;
    return cell;
  }

  __device__ float& operator[](int i) { return packs[i / pack_size<float>][i % pack_size<float>]; }
  __device__ float operator[](int i) const {
    return packs[i / pack_size<float>][i % pack_size<float>];
  }
};

inline constexpr int staged_channels = 32;
inline constexpr int staged_cells = 8;
inline constexpr int staged_packs = staged_cells * cell_packs;
inline constexpr int staging_threads = 256;
static_assert(staged_channels == warp_size && staged_packs == warp_size);

/// The traces by channel, group of `staged_cells`, pack and cell, so that the lanes of a warp read
/// whole cache lines. Cell `reach_cells() + c` has the samples at which the templates of cell `c`
/// of the scores end.
struct StagedTraces {
  Pack<float>* packs;
  int groups;

  __host__ __device__ int pitch() const { return groups * staged_packs; }
  /// Of a cell of channel 0.
  __device__ const Pack<float>* first_pack(int cell) const {
    return packs + (cell / staged_cells * staged_packs + cell % staged_cells);
  }
  __device__ Cell cell_at(const Pack<float>* first, int channel) const {
    // Unsigned, which takes fewer instructions.
    return Cell::load(
        first + std::uint64_t{static_cast<unsigned>(channel)} * static_cast<unsigned>(pitch()),
        staged_cells);
  }
};

template <bool TimeMajor>
__global__ __launch_bounds__(staging_threads) void stage_traces(const MatchingJob job,
                                                                const StagedTraces staged) {
  constexpr int samples = staged_cells * cell_length;
  constexpr int rounds = staged_channels * staged_packs / staging_threads;
  __shared__ Pack<float> patch[staged_channels][staged_packs + 1];
  const unsigned across = (job.traces.channels + staged_channels - 1) / staged_channels;
  const int first_channel = static_cast<int>(blockIdx.x % across) * staged_channels;
  const int channels = job.traces.channels - first_channel;
  const auto group = static_cast<int>(blockIdx.x / across);
  const detail::BankView& bank = job.table.bank;
  const std::int64_t start = job.origin +
                             std::int64_t{group * staged_cells - bank.reach_cells()} * cell_length +
                             bank.after() - 1;
  const SampleRange block{start, start + samples};
  const detail::Positions recorded{static_cast<int>(block.clamp(job.recorded().start) - start),
                                   static_cast<int>(block.clamp(job.recorded().stop) - start)};
  const std::int64_t sample_stride = TimeMajor ? job.traces.pitch : 1;
  const std::int64_t channel_stride = TimeMajor ? 1 : job.traces.pitch;
  const std::int64_t corner =
      first_channel * channel_stride + (start - job.traces.first_sample) * sample_stride;
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    const int slow = round * (staging_threads / warp_size) + warp_index();
    const int c = TimeMajor ? lane_index() : slow;
    const int pack = TimeMajor ? slow : lane_index();
    const int t = pack * pack_size<float>;
    const std::int64_t first = corner + c * channel_stride + t * sample_stride;
    Pack<float> values;
#pragma unroll
    for (int j = 0; j < pack_size<float>; ++j) {
      const bool exists = c < channels && recorded.contains(t + j);
      values[j] =
          MatchingJob::tamed(exists ? __ldg(job.traces.data + first + j * sample_stride) : 0);
    }
    patch[c][pack % cell_packs * staged_cells + pack / cell_packs] = values;
  }
  __syncthreads();
  Pack<float>* const out = staged.packs + std::int64_t{first_channel} * staged.pitch() +
                           (group * staged_packs + lane_index());
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    const int c = round * (staging_threads / warp_size) + warp_index();
    if (c < channels) out[std::int64_t{c} * staged.pitch()] = patch[c][lane_index()];
  }
}

}  // namespace spikefront::kernels
