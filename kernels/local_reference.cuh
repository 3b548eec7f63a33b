#pragma once

// A thread references a run of samples of one channel. Its ring's values are those that nearby
// threads read too, so they come from the first-level cache.

#include <cstdint>

#include "common/channel_tiles.cuh"
#include "common/ordered.cuh"
#include "common/sort_network.cuh"
#include "spikefront/detail/local_reference.hpp"

namespace spikefront::kernels {

inline constexpr int ring_threads = 256;
inline constexpr int ring_run = 16;

/// One thread's samples.
template <class T>
struct RingRun {
  const T* input;  ///< At the run's first sample of channel 0.
  std::int64_t channel_stride;
  std::int64_t input_step;  ///< From one sample of the run to the next.
  T* output;                ///< At the run's first sample of its own channel.
  std::int64_t output_step;
  int samples;
  int channel;
  const std::int32_t* ring;
  int ring_size;

  __device__ const T* first_of(int any_channel) const {
    return input + any_channel * channel_stride;
  }

  __device__ T value(int any_channel, int i) const {
    return __ldg(first_of(any_channel) + i * input_step);
  }

  /// A whole run of a channel, with all loads in flight together.
  __device__ __forceinline__ void read(int any_channel, T (&values)[ring_run]) const {
    const T* from = first_of(any_channel);
#pragma unroll
    for (int i = 0; i < ring_run; ++i, from += input_step) values[i] = __ldg(from);
  }

  /// Writes each sample less `centre(i)`.
  template <class Centre>
  __device__ __forceinline__ void subtract_each(Centre centre) const {
#pragma unroll 1
    for (int i = 0; i < samples; ++i) output[i * output_step] = value(channel, i) - centre(i);
  }

  /// Writes each sample of a whole run less `centre(i)`. Its own values are all asked for first,
  /// which keeps memory busy and brings in what the rings will read.
  template <class Centre>
  __device__ __forceinline__ void subtract_whole(Centre centre) const {
    T own[ring_run];
    read(channel, own);
    T* to = output;
#pragma unroll
    for (int i = 0; i < ring_run; ++i, to += output_step) *to = own[i] - centre(i);
  }
};

struct RingMean {
  static constexpr int blocks = 4;

  template <class T>
  __device__ static void subtract(const RingRun<T>& run) {
    const auto count = static_cast<T>(run.ring_size);
    if (run.samples < ring_run) {
      return run.subtract_each([&](int i) {
        T sum = 0;
        for (int m = 0; m < run.ring_size; ++m) sum += run.value(run.ring[m], i);
        return sum / count;
      });
    }
    T sums[ring_run] = {};
    for (int m = 0; m < run.ring_size; ++m) {
      T values[ring_run];
      run.read(run.ring[m], values);
#pragma unroll
      for (int i = 0; i < ring_run; ++i) sums[i] += values[i];
    }
    run.subtract_whole([&](int i) { return sums[i] / count; });
  }
};

/// `network_padding` where a pointer can reach it, so that every place is loaded alike.
template <class T>
__device__ const T padding_values[] = {-detail::infinity<T>, detail::infinity<T>};

/// `SortedRing` keeps a step for each place, and has registers for only 32 bits of it.
template <class T>
inline constexpr std::int64_t max_sorted_stride = UINT32_MAX / sizeof(T);

/// The median of a ring of up to `Size` channels.
template <int Size>
struct SortedRing {
  static constexpr int blocks = Size <= 8 ? 4 : 2;

  template <class T>
  __device__ static void subtract(const RingRun<T>& run) {
    const char* firsts[Size];
    std::uint32_t steps[Size];
#pragma unroll
    for (int m = 0; m < Size; ++m) {
      const bool is_member = m < run.ring_size;
      firsts[m] = reinterpret_cast<const char*>(is_member ? run.first_of(run.ring[m])
                                                          : &padding_values<T>[m % 2]);
      steps[m] = is_member ? static_cast<std::uint32_t>(run.input_step * sizeof(T)) : 0;
    }
    const auto median = [&](std::uint32_t i) {
      T values[Size];
#pragma unroll
      for (int m = 0; m < Size; ++m) {
        values[m] = __ldg(reinterpret_cast<const T*>(firsts[m] + std::uint64_t{steps[m]} * i));
      }
      return network_median(values, run.ring_size);
    };
    if constexpr (Size <= 8) {
      if (run.samples == ring_run) return run.subtract_whole(median);
    }
    run.subtract_each(median);
  }
};

/// The median of a ring of any size. Each pass halves the range of bit patterns that holds the
/// middles, and shrinks it to values that occur.
struct BisectedRing {
  static constexpr int blocks = 4;

  template <class T>
  __device__ static T median(const RingRun<T>& run, int i) {
    const int lower_half = (run.ring_size + 1) / 2;
    Bits<T> low = 0;
    Bits<T> high = ~Bits<T>{0};
    while (low != high) {
      const Bits<T> split = low + (high - low) / 2;
      Bits<T> below = 0;
      Bits<T> above = ~Bits<T>{0};
      int count = 0;
      bool has_nan = false;
#pragma unroll 4
      for (int m = 0; m < run.ring_size; ++m) {
        const T value = run.value(run.ring[m], i);
        const Bits<T> key = to_ordered(value);
        has_nan |= detail::is_nan(value);
        count += key <= split ? 1 : 0;
        below = key <= split ? greater(below, key) : below;
        above = key <= split ? above : lesser(above, key);
      }
      if (has_nan) return detail::not_a_number<T>;
      if (count == lower_half) {
        low = below;
        high = run.ring_size % 2 == 1 ? below : above;
        break;
      }
      if (count < lower_half) {
        low = above;
      } else {
        high = below;
      }
    }
    return detail::median_of_middles(from_ordered<T>(low), from_ordered<T>(high), run.ring_size);
  }

  template <class T>
  __device__ static void subtract(const RingRun<T>& run) {
    run.subtract_each([&](int i) { return median(run, i); });
  }
};

/// `Estimator::blocks` is how many blocks the registers of a multiprocessor should hold.
template <class Estimator, class T>
__global__ void __launch_bounds__(ring_threads, sizeof(T) == 4 ? Estimator::blocks : 1)
    subtract_rings(detail::LocalReferenceJob<T, Device> job, ChannelTiles tiles) {
  const int channel = tiles.channel();
  const int lanes = tiles.lanes();
  const int team_samples = ring_run * lanes;
  const std::int64_t start = tiles.run() * team_samples + tiles.lane();
  if (channel >= job.input.channels || start >= job.input.samples) return;
  const auto left = static_cast<int>(lesser<std::int64_t>(job.input.samples - start, team_samples));
  const RingRun<T> run{&job.input(0, start),
                       job.input.channel_stride(),
                       job.input.sample_stride() * lanes,
                       &job.output(channel, start),
                       job.output.sample_stride() * lanes,
                       (left + lanes - 1) / lanes,
                       channel,
                       job.rings[channel],
                       job.rings.size(channel)};
  if (run.ring_size == 0) {
    run.subtract_each([](int) { return T(0); });
  } else {
    Estimator::subtract(run);
  }
}

}  // namespace spikefront::kernels
