#pragma once

// Picks the fastest of several candidates, whatever they are.

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

namespace spikefront::detail {

using Clock = std::chrono::steady_clock;

struct RaceResult {
  std::vector<double> seconds;  ///< The best time of each candidate.
  int winner = 0;
};

/// Times the candidates in turn, so that a change of clock speed or load meets them all alike.
///
/// There is no result unless each has had a turn by `deadline`. Further rounds stop at `enough`.
/// Candidate 0 is the default, and wins unless another is clearly faster.
inline std::optional<RaceResult> race(int candidates, const std::function<double(int)>& seconds_of,
                                      Clock::time_point enough, Clock::time_point deadline) {
  constexpr int rounds = 5;
  constexpr double hopeless = 1.5;  // Times the fastest.
  constexpr double clear_gain = 1.02;
  RaceResult result;
  std::vector<double>& seconds = result.seconds;
  for (int candidate = 0; candidate < candidates; ++candidate) {
    if (Clock::now() >= deadline) return std::nullopt;
    seconds.push_back(seconds_of(candidate));
  }
  const auto fastest = [&] { return std::min_element(seconds.begin(), seconds.end()); };
  for (int round = 1; round < rounds && Clock::now() < enough; ++round) {
    for (int candidate = 0; candidate < candidates && Clock::now() < deadline; ++candidate) {
      // Each gets a second turn, since one disturbance can spoil the first.
      if (round > 1 && candidate != 0 && seconds[candidate] > hopeless * *fastest()) continue;
      seconds[candidate] = std::min(seconds[candidate], seconds_of(candidate));
    }
  }
  if (*fastest() * clear_gain < seconds[0]) {
    result.winner = static_cast<int>(fastest() - seconds.begin());
  }
  return result;
}

}  // namespace spikefront::detail
