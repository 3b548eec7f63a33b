#pragma once

#include "spikefront/core/sign.hpp"
#include "spikefront/core/stretch.hpp"
#include "spikefront/detail/list.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

// The rules take samples that are already multiplied by the direction's sign.

template <class T>
SPIKEFRONT_HD constexpr bool crosses_up(T before, T value, T level) {
  return before < level && level <= value;
}

template <class T>
SPIKEFRONT_HD constexpr bool crosses_down(T before, T value, T release) {
  return before >= release && release > value;
}

template <class T, class Space>
struct CrossingsJob {
  Traces<const T, Space> traces;
  const T* levels;
  const T* releases;  ///< Never null.
  const T* previous;  ///< Null, or each channel's sample before the first of `traces`.
  Direction direction;
  SampleRange range;  ///< Within `traces`; may be empty.
  SearchOutput<Crossing, Space> output;

  SPIKEFRONT_HD T release(int channel) const {
    return releases[channel] > levels[channel] ? levels[channel] : releases[channel];
  }
};

/// At least one interval.
template <class T, class Space>
struct ExtremaJob {
  Traces<const T, Space> traces;
  Span<const Stretch, Space> intervals;
  Extremum<T>* extrema;
  Direction direction;

  /// The samples of an interval that may be read.
  SPIKEFRONT_HD SampleRange readable(const Stretch& interval) const {
    if (interval.channel < 0 || interval.channel >= traces.channels) return {0, 0};
    return SampleRange{interval.start, interval.stop}.within(traces.range());
  }
};

template <class T>
void run(Context<Host>& context, const CrossingsJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const CrossingsJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const ExtremaJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const ExtremaJob<T, Device>& job);

}  // namespace spikefront::detail
