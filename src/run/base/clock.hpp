#pragma once

// Between seconds from sample 0 and the `clock` of an `Input`, which is not empty.

#include <algorithm>
#include <cmath>
#include <vector>

namespace spikefront::run {

inline double read_clock(const std::vector<double>& clock, double seconds) {
  const auto last = static_cast<double>(clock.size() - 1);
  if (seconds >= last) return clock.back() + (seconds - last);
  const auto before = static_cast<std::size_t>(seconds);
  return std::lerp(clock[before], clock[before + 1], seconds - std::floor(seconds));
}

/// For a clock that ascends.
inline double seconds_at(const std::vector<double>& clock, double time) {
  const auto after = std::ranges::upper_bound(clock, time);
  if (after == clock.begin()) return time - clock.front();
  const double second = after == clock.end() ? 1 : *after - after[-1];
  return static_cast<double>(after - clock.begin() - 1) + (time - after[-1]) / second;
}

}  // namespace spikefront::run
