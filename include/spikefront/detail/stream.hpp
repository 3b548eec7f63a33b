#pragma once

// The back ends' entry points for the small jobs that the streaming classes need.

#include <cstddef>
#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/list_ref.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/clock.hpp"
#include "spikefront/detail/mask.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Moves `bytes` bytes from `to + distance` to `to`. The two may overlap. All three numbers are
/// even, and none is zero.
struct SlideJob {
  void* to;
  std::size_t distance;
  std::size_t bytes;
};

/// Replaces what a live window has before the stream's first sample: by copies of that sample, or
/// by NaN while it has yet to come.
template <class T, class Space>
struct PrimeJob {
  Traces<T, Space> traces;
  SampleClock clock;

  SPIKEFRONT_HD void share(int worker, int workers) const {
    const SampleRange held = traces.range();
    const std::int64_t first = held.clamp(clock.stream_start());
    if (first == held.start) return;
    for (int channel = worker; channel < traces.channels; channel += workers) {
      const T value = first < held.stop ? traces(channel, first) : not_a_number<T>;
      for (std::int64_t t = held.start; t < first; ++t) traces(channel, t) = value;
    }
  }
};

/// Ends a live push in one launch: gives the spikes their sample numbers in the stream, primes the
/// traces that come with them, and moves the position on.
template <class T, class Space>
struct AdvanceJob {
  Traces<T, Space> traces;
  SampleClock clock;
  std::int64_t chunk;  ///< The samples in the push.
  ListRef<T, Space> spikes;
  std::int64_t* stream_samples;
  LivePosition* position;

  SPIKEFRONT_HD void share(int worker, int workers) const {
    const std::int64_t count = spikes.size();
    for (std::int64_t i = worker; i < count; i += workers) {
      stream_samples[i] = clock(spikes.samples[i]);
    }
    PrimeJob<T, Space>{traces, clock}.share(worker, workers);
  }

  /// For one worker, once all shares are done.
  SPIKEFRONT_HD void move_on() const {
    position->next += chunk;
    position->last_chunk = chunk;
  }
};

/// Gives each spike the value that the traces have at its sample and channel.
template <class T, class Space>
struct AmplitudesJob {
  Traces<const T, Space> traces;
  ListRef<T, Space> spikes;

  SPIKEFRONT_HD void share(std::int64_t worker, std::int64_t workers) const {
    const std::int64_t count = spikes.size();
    for (std::int64_t i = worker; i < count; i += workers) {
      spikes.values[i] = traces(spikes.channels[i], spikes.samples[i]);
    }
  }
};

/// Writes a live stream's newest samples over the oldest of a ring. There is at least one, and no
/// more than the ring holds.
template <class T, class Space>
struct RememberJob {
  Traces<const T, Space> newest;
  Traces<T, Space> ring;  ///< Numbered from 0.
  SampleClock clock;
  BlankMask<Space> blanked;
  std::int16_t* ring_blanked;  ///< A mark for each sample of the ring.

  SPIKEFRONT_HD void remember(int channel, std::int64_t sample) const {
    const std::int64_t age = sample - clock.stream_start();
    if (age < 0) return;
    ring(channel, age % ring.samples) = newest(channel, sample);
    if (channel == 0) ring_blanked[age % ring.samples] = is_blanked(blanked, sample) ? 1 : 0;
  }
};

/// Sums the squares of each channel over each segment, from zero and in order of time. There is at
/// least one sample, and the traces are time-major.
template <class T, class Space>
struct SquaresJob {
  static constexpr std::int64_t segment_length = 256;

  Traces<const T, Space> traces;
  double* sums;  ///< `[segments, channels]`

  SPIKEFRONT_HD std::int64_t segments() const { return ceil_div(traces.samples, segment_length); }
  SPIKEFRONT_HD SampleRange segment(std::int64_t index) const {
    const std::int64_t start = traces.first_sample + index * segment_length;
    return SampleRange{start, start + segment_length}.within(traces.range());
  }
};

void run(Context<Host>& context, const SlideJob& job);
void run(Context<Device>& context, const SlideJob& job);
template <class T>
void run(Context<Host>& context, const PrimeJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const PrimeJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const AmplitudesJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const AmplitudesJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const RememberJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const RememberJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const AdvanceJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const AdvanceJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const SquaresJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const SquaresJob<T, Device>& job);

}  // namespace spikefront::detail
