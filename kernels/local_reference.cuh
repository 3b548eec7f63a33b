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

/// One thread's samples. Channel-major runs interleave, so that a warp reads adjoining values.
template <class T, Layout Order>
struct RingRun {
  using Value = T;
  static constexpr bool is_time_major = Order == Layout::time_major;
  /// The samples from one of a run to the next.
  static constexpr int step = is_time_major ? 1 : warp_size;

  const T* input;  ///< At the run's first sample of channel 0.
  T* output;       ///< At the run's first sample of its own channel.
  std::int64_t input_pitch;
  std::int64_t output_pitch;
  int samples;
  int channel;
  const std::int32_t* ring;
  int ring_size;

  __device__ T read(int any_channel, int i) const {
    return __ldg(is_time_major ? input + i * input_pitch + any_channel
                               : input + any_channel * input_pitch + i * step);
  }
  __device__ void write(int i, T value) const {
    output[i * (is_time_major ? output_pitch : step)] = value;
  }
};

/// Writes each sample less `centre(i)`. With `Unrolls`, the run's own values are all asked for
/// first, which keeps memory busy and brings in what the rings will read.
template <bool Unrolls, class Run, class Centre>
__device__ __forceinline__ void subtract_centres(const Run& run, Centre centre) {
  if constexpr (Unrolls) {
    typename Run::Value own[ring_run];
#pragma unroll
    for (int i = 0; i < ring_run; ++i) own[i] = i < run.samples ? run.read(run.channel, i) : 0;
#pragma unroll
    for (int i = 0; i < ring_run; ++i) {
      if (i < run.samples) run.write(i, own[i] - centre(i));
    }
  } else {
#pragma unroll 1
    for (int i = 0; i < run.samples; ++i) run.write(i, run.read(run.channel, i) - centre(i));
  }
}

struct RingMean {
  template <class Run, class T = typename Run::Value>
  __device__ static void subtract(const Run& run) {
    T sums[ring_run] = {};
    for (int m = 0; m < run.ring_size; ++m) {
      const int member = run.ring[m];
#pragma unroll
      for (int i = 0; i < ring_run; ++i) sums[i] += i < run.samples ? run.read(member, i) : 0;
    }
    subtract_centres<true>(run, [&](int i) { return sums[i] / static_cast<T>(run.ring_size); });
  }
};

/// The median of a ring of up to `Size` channels.
template <int Size>
struct SortedRing {
  template <class Run, class T = typename Run::Value>
  __device__ static void subtract(const Run& run) {
    int members[Size];
#pragma unroll
    for (int m = 0; m < Size; ++m) members[m] = m < run.ring_size ? run.ring[m] : 0;
    subtract_centres<Size <= 8>(run, [&](int i) {
      T values[Size];
#pragma unroll
      for (int m = 0; m < Size; ++m) {
        values[m] = m < run.ring_size ? run.read(members[m], i) : network_padding<T>(m);
      }
      return network_median(values, run.ring_size);
    });
  }
};

/// The median of a ring of any size. Each pass halves the range of bit patterns that holds the
/// middles, and shrinks it to values that occur.
struct BisectedRing {
  template <class Run, class T = typename Run::Value>
  __device__ static T median(const Run& run, int i) {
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
        const T value = run.read(run.ring[m], i);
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

  template <class Run>
  __device__ static void subtract(const Run& run) {
    subtract_centres<false>(run, [&](int i) { return median(run, i); });
  }
};

template <class Estimator, class T, Layout Order>
__global__ void __launch_bounds__(ring_threads)
    subtract_rings(detail::LocalReferenceJob<T, Device> job, ChannelTiles tiles) {
  using Run = RingRun<T, Order>;
  const int channel = tiles.channel<Run::step>();
  const std::int64_t start =
      tiles.run<Run::step>() * (ring_run * Run::step) + thread_index() % Run::step;
  if (channel >= job.input.channels || start >= job.input.samples) return;
  const std::int64_t left = detail::ceil_div(job.input.samples - start, Run::step);
  const Run run{&job.input(0, start),
                &job.output(channel, start),
                job.input.pitch,
                job.output.pitch,
                static_cast<int>(lesser<std::int64_t>(left, ring_run)),
                channel,
                job.rings[channel],
                job.rings.size(channel)};
  if (run.ring_size == 0) {
    subtract_centres<false>(run, [](int) { return T(0); });
  } else {
    Estimator::subtract(run);
  }
}

}  // namespace spikefront::kernels
