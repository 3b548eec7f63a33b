#pragma once

// A thread makes a run of consecutive samples of one channel, from a window of the input that
// slides through its registers.

#include <cstdint>

#include "common/channel_tiles.cuh"
#include "common/shared_memory.cuh"
#include "spikefront/detail/fir.hpp"

namespace spikefront::kernels {

inline constexpr int fir_threads = 128;

template <class T, int Run>
class Convolution {
 public:
  /// `next()` gives the `Run + job.length - 1` values of the input, in order.
  template <class Next>
  __device__ __forceinline__ Convolution(const detail::FirJob<T, Device>& job, int channel,
                                         Next next)
      : tap_(job.first_tap(channel)), tap_stride_(job.rows) {
#pragma unroll
    for (int i = 0; i < Run - 1; ++i) window_[i] = next();
    int left = job.length;
    add_taps<most_taps>(left, next);
    add_taps<4>(left, next);
    add_taps<1>(left, next);
  }

  __device__ T operator[](int index) const { return sums_[index]; }

 private:
  /// A delay's taps go in one round, with all of its loads in flight together.
  static constexpr int most_taps = 12;

  template <int Count, class Next>
  __device__ __forceinline__ void add_taps(int& left, Next& next) {
#pragma unroll 1
    for (; left >= Count; left -= Count) {
      T taps[Count];
#pragma unroll
      for (int k = 0; k < Count; ++k, tap_ += tap_stride_) {
        window_[Run - 1 + k] = next();
        taps[k] = __ldg(tap_);
      }
#pragma unroll
      for (int k = 0; k < Count; ++k) {
#pragma unroll
        for (int i = 0; i < Run; ++i) sums_[i] = detail::fused(taps[k], window_[i + k], sums_[i]);
      }
#pragma unroll
      for (int i = 0; i < Run - 1; ++i) window_[i] = window_[i + Count];
    }
  }

  const T* tap_;
  int tap_stride_;
  T window_[Run - 1 + most_taps];
  T sums_[Run] = {};
};

template <class T>
inline constexpr int time_major_fir_run = 64 / sizeof(T);

template <class T>
__global__ void __launch_bounds__(fir_threads)
    fir_time_major(detail::FirJob<T, Device> job, ChannelTiles tiles) {
  constexpr int run = time_major_fir_run<T>;
  const int channel = tiles.channel();
  const std::int64_t start = job.output.first_sample + tiles.run() * run;
  const std::int64_t left = job.output.range().stop - start;
  if (channel >= job.output.channels || left <= 0) return;

  const auto write = [&](const Convolution<T, run>& sums, std::int64_t count) {
    T* to = &job.output(channel, start);
#pragma unroll
    for (int i = 0; i < run; ++i, to += job.output.pitch) {
      if (i < count) *to = sums[i];
    }
  };
  std::int64_t sample = start - job.origin;
  const T* from = &job.input(channel, job.nearest(sample));
  const SampleRange interior = job.interior();
  if (start >= interior.start && start + run <= interior.stop) {
    const auto next = [&] {
      const T value = __ldg(from);
      from += job.input.pitch;
      return value;
    };
    write({job, channel, next}, run);
  } else {
    const auto next = [&] {
      const T value = __ldg(from);
      if (sample >= job.input.first_sample && sample + 1 < job.input.range().stop) {
        from += job.input.pitch;
      }
      ++sample;
      return value;
    };
    write({job, channel, next}, left);
  }
}

/// Odd, so that the lanes' runs start in different banks of shared memory.
template <class T>
inline constexpr int channel_major_fir_run = 128 / sizeof(T) + 1;
template <class T>
inline constexpr int fir_interval = warp_size * channel_major_fir_run<T>;

/// A warp takes an interval of one channel through shared memory, there and back.
template <class T>
__global__ void __launch_bounds__(fir_threads)
    fir_channel_major(detail::FirJob<T, Device> job, std::int64_t intervals) {
  constexpr int run = channel_major_fir_run<T>;
  const std::int64_t warp = grid_index() / warp_size;
  if (warp >= intervals * job.output.channels) return;
  const auto channel = static_cast<int>(warp / intervals);
  const std::int64_t start = job.output.first_sample + warp % intervals * fir_interval<T>;
  const int size = fir_interval<T> + job.length - 1;
  T* const interval = dynamic_shared<T>() + warp_index() * size;

  // Places in the interval that lie outside `[low, high]` take the nearest one within.
  const std::int64_t first = start - job.origin;
  const auto low = static_cast<int>(job.nearest(first) - first);
  const auto high = static_cast<int>(job.nearest(first + size - 1) - first);
  const T* const from = &job.input(channel, first + low);
  for (int i = lane_index(); i < size; i += warp_size) {
    copy_to_shared(interval + i, from + (min(max(i, low), high) - low));
  }
  wait_for_copies();
  __syncwarp();

  T* const own = interval + lane_index() * run;
  const Convolution<T, run> sums(job, channel, [next = own]() mutable { return *next++; });
  __syncwarp();
#pragma unroll
  for (int i = 0; i < run; ++i) own[i] = sums[i];
  __syncwarp();

  T* const to = &job.output(channel, start);
  const auto count =
      static_cast<int>(lesser<std::int64_t>(fir_interval<T>, job.output.range().stop - start));
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const int place = i * warp_size + lane_index();
    if (place < count) to[place] = interval[place];
  }
}

}  // namespace spikefront::kernels
