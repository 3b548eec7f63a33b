#pragma once

#include "spikefront/core/sign.hpp"
#include "spikefront/detail/list.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// The cheap half of the rule, which nearly every sample fails.
template <class T>
SPIKEFRONT_HD bool reaches_threshold(T value, T threshold, Polarity polarity) {
  return (polarity == Polarity::both ? magnitude(value) : sign_of<T>(polarity) * value) >=
         threshold;
}

template <class T>
SPIKEFRONT_HD bool is_peak(T before, T value, T after, T threshold, Polarity polarity) {
  const bool positive = value >= threshold && before < value && value >= after;
  const bool negative = -value >= threshold && before > value && value <= after;
  return threshold != infinity<T> && ((positive && polarity != Polarity::negative) ||
                                      (negative && polarity != Polarity::positive));
}

template <class T, class Space>
struct PeaksJob {
  Traces<const T, Space> traces;
  const T* thresholds;
  Polarity polarity;
  SampleRange range;  ///< May be empty. Every sample in it has both neighbours in `traces`.
  SearchOutput<T, Space> output;
};

template <class T>
void run(Context<Host>& context, const PeaksJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const PeaksJob<T, Device>& job);

}  // namespace spikefront::detail
