#pragma once

// The exact median of each channel's magnitudes, by radix selection. Each pass counts the next
// digit of the values that share the digits found so far. Once those are few, each thread notes its
// own in a short list, and reads that in place of the traces.

#include <cstdint>
#include <cub/block/block_scan.cuh>

#include "common/overlap.cuh"
#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/noise.hpp"

namespace spikefront::kernels {

using Tally = unsigned long long;  // The type that the 64-bit atomics take.

inline constexpr int max_digit_bits = 11;
inline constexpr int digit_values = 1 << max_digit_bits;
inline constexpr int max_histogram_count = 0xffff;

/// One channel's progress. It starts as zeros.
struct alignas(16) DigitSearch {
  Tally prefix;    ///< The digits found so far.
  Tally below;     ///< How many values have a lower prefix.
  Tally not_next;  ///< The complement of the least value with a higher prefix.
  Tally has_nan;
  Tally counts[digit_values];
};

/// The bits `[shift, prefix_shift)` of a magnitude.
struct Digit {
  int shift;
  int prefix_shift;
};

/// How blocks cover the traces. Each keeps `columns` histograms of 16-bit counts, interleaved so
/// that lanes seldom collide. If it has fewer channels than that, each channel has several.
struct HistogramTiling {
  int columns;
  int channels;  ///< A power of two, like `columns`.
  unsigned channel_tiles;
  int work;  ///< Samples that a thread counts.

  __host__ __device__ int words(Digit digit) const {
    return columns << (digit.prefix_shift - digit.shift - 1);
  }
};

/// For each thread, the values that may still be a middle one. The threads' lists are interleaved.
template <class T>
struct Shortlists {
  T* values;
  int* ends;  ///< The size plus one, or 0 if the thread has no list.
  int room;   ///< Of each list, in this pass.
};

template <class T>
__global__ void count_digits(const Traces<const T, Device> traces, DigitSearch* searches,
                             const Digit digit, const HistogramTiling tiling,
                             const Shortlists<T> lists) {
  const auto [columns, tile_channels, channel_tiles, work] = tiling;
  auto* const histograms = dynamic_shared<std::uint32_t>();
  for (int i = thread_index(); i < tiling.words(digit); i += block_threads()) histograms[i] = 0;
  __syncthreads();
  await_previous_kernel();

  const int column = thread_index() % columns;
  const int channel =
      static_cast<int>(blockIdx.x % channel_tiles) * tile_channels + column % tile_channels;
  const bool has_channel = channel < traces.channels;
  DigitSearch& search = searches[has_channel ? channel : 0];
  const int step = block_threads() / tile_channels;
  const std::int64_t first =
      std::int64_t{blockIdx.x / channel_tiles} * step * work + thread_index() / tile_channels;
  int left = !has_channel || first >= traces.samples
                 ? 0
                 : static_cast<int>(
                       lesser<std::int64_t>(work, detail::ceil_div(traces.samples - first, step)));
  const T* source =
      traces.data + channel * traces.channel_stride() + first * traces.sample_stride();
  std::int64_t stride = step * traces.sample_stride();
  // The pass before has left its last values in L2.
  if (lists.room > 0) source += (left - 1) * stride, stride = -stride;
  T* const list = lists.values + grid_index();
  if (const int end = lists.ends[grid_index()]; end != 0) {
    source = list, stride = grid_threads(), left = end - 1;
  }
  int listed = 0;
  const auto note = [&](Bits<T> bits) {
    if (listed < lists.room) list[listed * grid_threads()] = from_bits(bits);
    ++listed;
  };

  const auto start = static_cast<Bits<T>>(search.prefix << digit.prefix_shift);
  const Bits<T> span = Bits<T>{1} << digit.prefix_shift;
  Bits<T> greatest = 0;
  Bits<T> least_beyond = ~Bits<T>{0};  // Counted from `start + span`; lower values wrap around.
  const auto count = [&](T value) {
    const Bits<T> bits = to_bits(value) & ~sign_bit<T>;
    greatest = greater(greatest, bits);
    least_beyond = lesser<Bits<T>>(least_beyond, bits - start - span);
    if (bits - start >= span) return;
    note(bits);
    const auto bin = static_cast<unsigned>((bits - start) >> digit.shift);
    atomicAdd(&histograms[bin / 2 * tiling.columns + column], 1U << (bin % 2 * 16));
  };
  constexpr int in_flight = 64 / sizeof(T);
  const auto count_next = [&](int size) {
    T values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i, source += stride) {
      if (i < size) values[i] = *source;
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (i < size) count(values[i]);
    }
  };
  for (; left >= in_flight; left -= in_flight) count_next(in_flight);
  count_next(left);

  // The upper middle may be the least of the higher values.
  if (least_beyond < sign_bit<T>) note(start + span + least_beyond);
  lists.ends[grid_index()] = listed <= lists.room ? listed + 1 : 0;
  if (greatest > to_bits(detail::infinity<T>)) atomicMax(&search.has_nan, Tally{1});
  if (digit.shift == 0 && least_beyond < sign_bit<T>) {
    const Tally not_next = ~Tally{start + span + least_beyond};
    if (not_next > __ldcg(&search.not_next)) atomicMax(&search.not_next, not_next);
  }
  __syncthreads();
  // The block's size is a multiple of the columns, so a thread stays in its own.
  const int bin_step = block_threads() / columns * 2;
  int bin = thread_index() / columns * 2;
  for (int i = thread_index(); i < tiling.words(digit); i += block_threads(), bin += bin_step) {
    if (const Tally even = histograms[i] & max_histogram_count)
      atomicAdd(&search.counts[bin], even);
    if (const Tally odd = histograms[i] >> 16) atomicAdd(&search.counts[bin + 1], odd);
  }
}

inline constexpr int choice_threads = 256;

/// A block for each channel finds the digit that holds the lower middle, and clears the counts.
template <class T>
__global__ __launch_bounds__(choice_threads) void choose_digit(DigitSearch* searches, Digit digit,
                                                               std::int64_t samples, T* noise) {
  constexpr int per_thread = digit_values / choice_threads;
  using Scan = cub::BlockScan<Tally, choice_threads>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ Tally middles[2];
  await_previous_kernel();
  DigitSearch& search = searches[blockIdx.x];
  const Tally prefix = search.prefix << (digit.prefix_shift - digit.shift);
  const Tally earlier = search.below;
  if (thread_index() == 0) middles[0] = middles[1] = ~search.not_next;

  const int first_bin = thread_index() * per_thread;
  Tally* const stored = search.counts + first_bin;
  const bool has_bins = first_bin < 1 << (digit.prefix_shift - digit.shift);
  Tally counts[per_thread];
  Tally own = 0;
  for (int i = 0; i < per_thread; ++i) own += counts[i] = has_bins ? stored[i] : 0;
  for (int i = 0; i < per_thread && own != 0; ++i) stored[i] = 0;
  Tally below = 0;
  Scan(scan_storage).ExclusiveSum(own, below);
  __syncthreads();
  below += earlier;
  for (int i = 0; i < per_thread; below += counts[i++]) {
    const auto holds = [&](Tally rank) { return below <= rank && rank < below + counts[i]; };
    const Tally value = prefix + (first_bin + i);
    if (holds((samples - 1) / 2)) search.prefix = middles[0] = value, search.below = below;
    if (holds(samples / 2)) middles[1] = value;
  }
  __syncthreads();
  if (digit.shift != 0 || thread_index() != 0) return;
  noise[blockIdx.x] =
      samples == 0 || search.has_nan != 0
          ? detail::not_a_number<T>
          : detail::noise_of_middles(from_bits(static_cast<Bits<T>>(middles[0])),
                                     from_bits(static_cast<Bits<T>>(middles[1])), samples);
}

}  // namespace spikefront::kernels
