#pragma once

#include <optional>

#include "spikefront/blanking.hpp"
#include "stream/window_noise.hpp"

namespace spikefront::detail {

/// The latest samples of a live stream, in a ring, and their noise.
template <class T, class Space>
class RunningNoise {
 public:
  RunningNoise(Context<Space>& context, int channels, std::int64_t samples)
      : channels_(channels), values_(context, samples * channels), blanked_(context, samples) {}

  std::int64_t samples() const { return blanked_.size(); }

  /// Does not wait.
  void add(Context<Space>& context, Traces<const T, Space> newest, BlankMask<Space> blanked,
           SampleClock clock) {
    newest = newest.slice({newest.range().stop - samples(), INT64_MAX});
    if (newest.samples == 0) return;
    run(context, RememberJob<T, Space>{newest, ring(), clock, blanked, blanked_.data()});
  }

  /// Of a full ring; nothing if too much of it is blanked. Waits.
  std::optional<NoiseEstimate<T>> estimate(Context<Space>& context) {
    const auto marks = time_major<Space>(blanked_.data(), 1, samples());
    Buffer<T, Space> room;
    const auto left = without_blanks(context, ring(), blanked_stretches(context, marks), room);
    if (!has_enough(left.samples, ring().range())) return std::nullopt;
    return estimate_from<T>({measure_window<T, Space>(context, left)});
  }

 private:
  Traces<T, Space> ring() { return time_major<Space>(values_.data(), channels_, samples()); }

  int channels_;
  Buffer<T, Space> values_;
  Buffer<std::int16_t, Space> blanked_;
};

}  // namespace spikefront::detail
