// Keeps eight vectors of output in registers while the taps go by. Lanes are channels in time-major
// traces, and samples in channel-major ones.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fir.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include "cpu/simd-inl.hpp"
#include "spikefront/detail/fir.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// Enough independent sums to keep two multiply-add units busy.
constexpr int sums_at_once = 8;

template <class D, class T>
HWY_INLINE hn::Vec<D> load_tap(D d, const FirJob<T, Host>& job, std::int64_t channel, int k) {
  if (job.rows == 1) return hn::Set(d, job.taps[k]);
  return hn::LoadU(d, job.taps + std::int64_t{k} * job.rows + channel);
}

/// One sample, which may be near an end, of the channels in a vector.
template <class D, class T>
HWY_INLINE void filter_sample(D d, const FirJob<T, Host>& job, int channel, std::int64_t sample) {
  auto sum = hn::Zero(d);
  for (int k = 0; k < job.length; ++k) {
    const T* const from = &job.input(channel, job.nearest(sample + k - job.origin));
    sum = multiply_add(load_tap(d, job, channel, k), hn::LoadU(d, from), sum);
  }
  hn::StoreU(sum, d, &job.output(channel, sample));
}

/// Applies `Count` taps to time-major rows, each of which is loaded once.
template <int Count, class D, class T>
HWY_INLINE void add_taps(D d, const FirJob<T, Host>& job, std::int64_t channel, int first,
                         const T* from, hn::Vec<D> (&sums)[sums_at_once]) {
  hn::Vec<D> taps[Count];
  for (int k = 0; k < Count; ++k) taps[k] = load_tap(d, job, channel, first + k);
#pragma GCC unroll 16
  for (int row = 0; row < sums_at_once + Count - 1; ++row) {
    const auto values = hn::LoadU(d, from + (first + row) * job.input.pitch);
    for (int k = 0; k < Count; ++k) {
      if (row - k >= 0 && row - k < sums_at_once) {
        sums[row - k] = multiply_add(taps[k], values, sums[row - k]);
      }
    }
  }
}

/// A line of each of the `sums_at_once` rows after as many from `first`. They need not exist.
template <class T>
HWY_INLINE void prefetch_next_rows(const T* first, std::int64_t pitch) {
  for (int row = sums_at_once; row < 2 * sums_at_once; ++row) {
    const std::uintptr_t address =
        reinterpret_cast<std::uintptr_t>(first) + row * pitch * sizeof(T);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past its array would be undefined
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
  }
}

/// `sums_at_once` interior samples of all time-major channels.
template <class T>
void filter_rows(const FirJob<T, Host> job, std::int64_t sample) {
  constexpr int taps_at_once = 4;
  const T* const from = &job.input(0, sample - job.origin);
  T* const to = &job.output(0, sample);
  const T* const newest = from + (job.length - 1) * job.input.pitch;
  for_each_vector<T>(job.input.channels, [&](auto d, std::int64_t channel) HWY_ATTR {
    // So many rows at once are more than the processor's own prefetchers follow.
    if (channel % whole_lines<T>(1) == 0) {
      prefetch_next_rows(newest + channel, job.input.pitch);
      prefetch_next_rows(to + channel, job.output.pitch);
    }
    hn::Vec<decltype(d)> sums[sums_at_once];
    for (auto& sum : sums) sum = hn::Zero(d);
    int k = 0;
    for (; k + taps_at_once <= job.length; k += taps_at_once) {
      add_taps<taps_at_once>(d, job, channel, k, from + channel, sums);
    }
    for (; k < job.length; ++k) add_taps<1>(d, job, channel, k, from + channel, sums);
    for (int i = 0; i < sums_at_once; ++i) {
      hn::StoreU(sums[i], d, to + i * job.output.pitch + channel);
    }
  });
}

template <class T>
void filter_time_major(const FirJob<T, Host> job, SampleRange range) {
  const SampleRange interior = job.interior().within(range);
  for (std::int64_t sample = range.start; sample < range.stop;) {
    if (sample >= interior.start && sample + sums_at_once <= interior.stop) {
      filter_rows(job, sample);
      sample += sums_at_once;
    } else {
      for_each_vector<T>(job.input.channels, [&](auto d, std::int64_t channel) HWY_ATTR {
        filter_sample(d, job, static_cast<int>(channel), sample);
      });
      ++sample;
    }
  }
}

/// `Count` vectors of interior samples of one channel-major channel.
template <int Count, class D, class T>
HWY_INLINE void filter_run(D d, const FirJob<T, Host>& job, int channel, std::int64_t sample) {
  const T* const from = &job.input(channel, sample - job.origin);
  T* const to = &job.output(channel, sample);
  const T* tap = job.first_tap(channel);
  hn::Vec<D> sums[Count];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int k = 0; k < job.length; ++k, tap += job.rows) {
    for (int i = 0; i < Count; ++i) {
      sums[i] = multiply_add(hn::Set(d, *tap), hn::LoadU(d, from + k + i * lanes_of<D>), sums[i]);
    }
  }
  for (int i = 0; i < Count; ++i) hn::StoreU(sums[i], d, to + i * lanes_of<D>);
}

template <class T>
void filter_channel_major(const FirJob<T, Host> job, int channel, SampleRange range) {
  const SampleRange interior = job.interior().within(range);
  for (std::int64_t sample = range.start; sample < range.stop;) {
    const std::int64_t left = sample < interior.start ? 0 : interior.stop - sample;
    if (left >= sums_at_once * lanes<T>) {
      filter_run<sums_at_once>(Full<T>(), job, channel, sample);
      sample += sums_at_once * lanes<T>;
    } else if (left >= lanes<T>) {
      filter_run<1>(Full<T>(), job, channel, sample);
      sample += lanes<T>;
    } else {
      filter_sample(Single<T>(), job, channel, sample++);
    }
  }
}

template <class T>
void execute(Context<Host>& context, const FirJob<T, Host>& job) {
  const View<T>& output = job.output;
  const std::int64_t length = output.is_time_major() ? 64 : 16384;
  const std::int64_t pieces = ceil_div(output.samples, length);
  const std::int64_t cost = std::min(length, output.samples) * sizeof(T) * ceil_div(job.length, 8);
  if (output.is_time_major()) {
    Team(context, pieces, cost * output.channels).for_each([&](std::int64_t piece, int) {
      filter_time_major(job, piece_of(output.range(), length, piece));
    });
  } else {
    Team(context, pieces * output.channels, cost).for_each([&](std::int64_t item, int) {
      filter_channel_major(job, static_cast<int>(item / pieces),
                           piece_of(output.range(), length, item % pieces));
    });
  }
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(FirJob)
#endif
