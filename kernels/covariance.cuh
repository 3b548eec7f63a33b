#pragma once

// A block of threads sums the products of one tile over one block of samples, with 8 x 8 sums in
// each thread. A second kernel adds those up in order.

#include <cstdint>

#include "common/pack.cuh"
#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/covariance.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::kernels {

inline constexpr int tile_side = detail::covariance_side<Device>;
inline constexpr int thread_side = 8;
inline constexpr int threads_across = tile_side / thread_side;
inline constexpr int product_threads = threads_across * threads_across;

/// The job's samples in the `index`-th block that they touch, which goes on past their end.
template <class T>
__device__ SampleRange block_of(const detail::CovarianceJob<T, Device>& job, std::int64_t index) {
  const std::int64_t start =
      index * detail::covariance_block - *job.samples % detail::covariance_block;
  return {greater<std::int64_t>(start, 0), start + detail::covariance_block};
}

/// A few samples of the channels along one side of a tile.
template <class T>
struct alignas(pack_bytes) Panel {
  static constexpr int length = 16;

  /// The spare pack puts the samples of a channel in different banks.
  T values[length][tile_side + pack_size<T>];

  /// Starts to copy. What the traces lack is left unset.
  template <Layout Order>
  __device__ __forceinline__ void fetch(const Traces<const T, Device>& traces, int first_channel,
                                        std::int64_t start, int samples) {
    static_assert(product_threads == tile_side);
    constexpr bool is_time_major = Order == Layout::time_major;
    constexpr int channel_step = is_time_major ? 0 : product_threads / length;
    constexpr int sample_step = is_time_major ? 1 : 0;
    const int channel = is_time_major ? thread_index() : thread_index() / length;
    const int sample = is_time_major ? 0 : thread_index() % length;
    const int channels = traces.channels - first_channel;
    const T* from = is_time_major
                        ? traces.data + start * traces.pitch + first_channel + channel
                        : traces.data + (first_channel + channel) * traces.pitch + start + sample;
    const std::int64_t stride = traces.pitch * (channel_step + sample_step);
    const auto copy = [&](bool is_whole) {
#pragma unroll
      for (int i = 0; i < length; ++i, from += stride) {
        const int s = sample + i * sample_step;
        const int c = channel + i * channel_step;
        if (is_whole || (s < samples && c < channels)) copy_to_shared(&values[s][c], from);
      }
    };
    if (samples >= length && channels >= tile_side) {
      copy(true);
    } else {
      copy(false);
    }
  }

  /// Where the `index`-th of a thread's channels lies. Packs of neighbouring threads adjoin.
  __device__ static int place(int thread, int index) {
    return (index / pack_size<T> * threads_across + thread) * pack_size<T> + index % pack_size<T>;
  }

  __device__ __forceinline__ void read(int sample, int thread, T (&own)[thread_side]) const {
#pragma unroll
    for (int i = 0; i < thread_side; i += pack_size<T>) {
      const auto pack = Pack<T>::load(&values[sample][place(thread, i)]);
#pragma unroll
      for (int k = 0; k < pack_size<T>; ++k) own[i + k] = pack[k];
    }
  }
};

/// The panels of a tile's rows and columns. One pair is copied while the other is used.
template <class T>
using PanelPairs = Panel<T>[2][2];

/// Writes `block_sums[block, tile, row, column]`.
template <class T, Layout Order>
__global__ void __launch_bounds__(product_threads, 32 / sizeof(T))
    sum_products(detail::CovarianceJob<T, Device> job, T* block_sums) {
  constexpr int length = Panel<T>::length;
  const unsigned block = blockIdx.x / job.tile_count;
  const unsigned tile = blockIdx.x % job.tile_count;
  const SampleRange range = block_of(job, block).within(job.traces.range());
  if (range.empty()) return;
  const detail::PairTile corner = job.tiles[tile];
  const int down = thread_index() / threads_across;
  const int across = thread_index() % threads_across;
  const auto cell = [&](int r, int c) {
    return Panel<T>::place(down, r) * tile_side + Panel<T>::place(across, c);
  };

  T sums[thread_side][thread_side] = {};
  if (block == 0) {
    const double* const open = job.open_sums() + std::int64_t{tile} * tile_side * tile_side;
#pragma unroll
    for (int i = 0; i < thread_side * thread_side; ++i) {
      sums[i / thread_side][i % thread_side] =
          static_cast<T>(open[cell(i / thread_side, i % thread_side)]);
    }
  }

  PanelPairs<T>& panels = *dynamic_shared<PanelPairs<T>>();
  const auto samples = static_cast<int>(range.size());
  const auto fetch = [&](int first) {
    Panel<T>* const pair = panels[first / length % 2];
    pair[0].template fetch<Order>(job.traces, corner.row, range.start + first, samples - first);
    pair[1].template fetch<Order>(job.traces, corner.column, range.start + first, samples - first);
  };
  fetch(0);
  for (int first = 0; first < samples; first += length) {
    wait_for_copies();
    __syncthreads();
    if (first + length < samples) fetch(first + length);
    const Panel<T>* const pair = panels[first / length % 2];
    const auto add = [&](int sample) {
      T left[thread_side];
      T right[thread_side];
      pair[0].read(sample, down, left);
      pair[1].read(sample, across, right);
#pragma unroll
      for (int r = 0; r < thread_side; ++r) {
#pragma unroll
        for (int c = 0; c < thread_side; ++c)
          sums[r][c] = detail::fused(left[r], right[c], sums[r][c]);
      }
    };
    if (first + length <= samples) {
#pragma unroll
      for (int sample = 0; sample < length; ++sample) add(sample);
    } else {
#pragma unroll 1
      for (int sample = 0; sample < samples - first; ++sample) add(sample);
    }
  }

  T* const own = block_sums + std::int64_t{blockIdx.x} * tile_side * tile_side;
#pragma unroll
  for (int r = 0; r < thread_side; ++r) {
#pragma unroll
    for (int c = 0; c < thread_side; c += pack_size<T>) {
      Pack<T> pack;
#pragma unroll
      for (int k = 0; k < pack_size<T>; ++k) pack[k] = sums[r][c + k];
      pack.store(own + cell(r, c));
    }
  }
}

/// A thread for each cell adds the blocks that are now whole, and keeps the rest open.
template <class T>
__global__ void add_blocks(detail::CovarianceJob<T, Device> job, const T* block_sums) {
  const std::int64_t cell = grid_index();
  if (cell >= job.cells()) return;
  const std::int64_t end = *job.samples % detail::covariance_block + job.traces.samples;
  const auto whole = static_cast<int>(end / detail::covariance_block);
  const T* const own = block_sums + cell;
  double sum = job.sums[cell];
#pragma unroll 16
  for (int block = 0; block < whole; ++block) sum += own[block * job.cells()];
  job.sums[cell] = sum;
  job.open_sums()[cell] = end % detail::covariance_block == 0 ? 0 : own[whole * job.cells()];
}

template <class T>
__global__ void count_samples(detail::CovarianceJob<T, Device> job) {
  *job.samples += job.traces.samples;
}

}  // namespace spikefront::kernels
