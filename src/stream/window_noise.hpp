#pragma once

// From windows of preprocessed traces to a noise estimate.

#include <cmath>
#include <cstdint>
#include <vector>

#include "spikefront/detail/stream.hpp"
#include "spikefront/stream/noise.hpp"
#include "support/median.hpp"

namespace spikefront::detail {

/// A window needs a quarter of its samples to count.
inline bool has_enough(std::int64_t samples, SampleRange window) {
  return 4 * samples >= window.size();
}

/// Time-major `traces` less the blanked intervals, numbered from the same start. If there are any,
/// the rest is copied into `room`. Waits.
template <class T, class Space>
Traces<T, Space> without_blanks(Context<Space>& context, Traces<T, Space> traces,
                                const std::vector<Blanked>& blanked, Buffer<T, Space>& room) {
  if (blanked.empty()) return traces;
  if (room.size() < traces.samples * traces.channels) {
    room = Buffer<T, Space>(context, traces.samples * traces.channels);
  }
  auto kept = time_major<Space>(room.data(), traces.channels, 0).starting_at(traces.first_sample);
  std::int64_t next = traces.first_sample;
  const auto keep_until = [&](std::int64_t stop) {
    const std::int64_t end = kept.range().stop;
    kept.samples += stop - next;
    copy(context, traces.slice({next, stop}), kept.slice({end, INT64_MAX}));
  };
  for (const Blanked& interval : blanked) {
    keep_until(interval.range.start);
    next = interval.range.stop;
  }
  keep_until(traces.range().stop);
  context.wait();
  return kept;
}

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

/// From at least one window. A channel for which every one is dropped is `noiseless`.
template <class T>
NoiseEstimate<T> estimate_from(const std::vector<std::vector<WindowNoise<T>>>& windows) {
  constexpr double least_share = 1e-5;
  NoiseEstimate<T> estimate;
  for (std::size_t channel = 0; channel < windows.front().size(); ++channel) {
    std::vector<double> levels;
    double squares = 0;
    double samples = 0;
    for (const auto& window : windows) {
      if (std::isnan(window[channel].noise) && window[channel].squares == 0) continue;
      levels.push_back(window[channel].noise);
      squares += window[channel].squares;
      samples += static_cast<double>(window[channel].samples);
    }
    const double noise = levels.empty() ? 0 : std::isnan(squares) ? squares : median_of(levels);
    const bool is_noiseless = levels.empty() || noise <= least_share * std::sqrt(squares / samples);
    estimate.noise.push_back(static_cast<T>(noise));
    estimate.states.push_back(is_noiseless ? ChannelState::noiseless : ChannelState::good);
  }
  return estimate;
}

}  // namespace spikefront::detail
