#pragma once

// From windows of preprocessed traces to a noise estimate.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "spikefront/detail/stream.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::detail {

/// Every channel over all of `traces`, which are time-major and not empty. Waits.
template <class T, class Space>
std::vector<WindowNoise<T>> measure_window(Context<Space>& context, Traces<const T, Space> traces) {
  std::vector<WindowNoise<T>> channels;
  for (const T noise : measure_noise(context, traces))
    channels.push_back({noise, 0, traces.samples});

  SquaresJob<T, Space> job{traces, nullptr};
  Buffer<double, Space> partials(context, job.segments() * traces.channels);
  job.sums = partials.data();
  run(context, job);
  std::size_t index = 0;
  for (const double partial : download(context, partials)) {
    channels[index++ % channels.size()].squares += partial;
  }
  return channels;
}

/// What the windows that count say of one channel.
template <class T>
class NoiseTally {
 public:
  bool empty() const { return noises_.empty(); }

  void add(const WindowNoise<T>& window) {
    noises_.push_back(window.noise);
    squares_ += window.squares;
    samples_ += window.samples;
  }

  T median() const {
    if (empty() || std::ranges::any_of(noises_, is_nan<T>)) return not_a_number<T>;
    std::vector<T> sorted = noises_;
    std::ranges::sort(sorted);
    const std::int64_t count = std::ssize(sorted);
    return median_of_middles(sorted[(count - 1) / 2], sorted[count / 2], count);
  }

  ChannelState state() const {
    constexpr double least_share = 1e-5;
    if (empty()) return ChannelState::flat;
    const double rms = std::sqrt(squares_ / static_cast<double>(samples_));
    return median() <= least_share * rms ? ChannelState::noiseless : ChannelState::good;
  }

 private:
  std::vector<T> noises_;
  double squares_ = 0;
  std::int64_t samples_ = 0;
};

template <class T>
NoiseEstimate<T> estimate_from(const std::vector<NoiseTally<T>>& tallies) {
  NoiseEstimate<T> estimate;
  for (const NoiseTally<T>& tally : tallies) {
    estimate.noise.push_back(tally.median());
    estimate.states.push_back(tally.state());
  }
  return estimate;
}

}  // namespace spikefront::detail
