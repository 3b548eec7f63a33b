#pragma once

// Picks the fastest of several variants from their times.

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

namespace spikefront::detail {

using Clock = std::chrono::steady_clock;

struct RaceResult {
  std::vector<double> seconds;  ///< The best time of each variant.
  int winner = 0;
};

/// Times the variants in turn, so that a change of clock speed or load meets them all alike.
///
/// There is no result unless each has had a turn by `deadline`. Further rounds stop at `enough`.
/// Variant 0 is the default, and wins unless another is clearly faster.
inline std::optional<RaceResult> race(int variants, const std::function<double(int)>& seconds_of,
                                      Clock::time_point enough, Clock::time_point deadline) {
  constexpr int rounds = 5;
  constexpr double hopeless = 1.5;  // Times the fastest.
  constexpr double clear_gain = 1.02;
  RaceResult result;
  std::vector<double>& seconds = result.seconds;
  for (int variant = 0; variant < variants; ++variant) {
    if (Clock::now() >= deadline) return std::nullopt;
    seconds.push_back(seconds_of(variant));
  }
  const auto fastest = [&] { return std::min_element(seconds.begin(), seconds.end()); };
  for (int round = 1; round < rounds && Clock::now() < enough; ++round) {
    for (int variant = 0; variant < variants && Clock::now() < deadline; ++variant) {
      // Each gets a second turn, since one disturbance can spoil the first.
      if (round > 1 && variant != 0 && seconds[variant] > hopeless * *fastest()) continue;
      seconds[variant] = std::min(seconds[variant], seconds_of(variant));
    }
  }
  if (*fastest() * clear_gain < seconds[0]) {
    result.winner = static_cast<int>(fastest() - seconds.begin());
  }
  return result;
}

}  // namespace spikefront::detail
