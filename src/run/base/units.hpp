#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace spikefront::run {

/// A time as a number of samples: the nearest, halves up. Decimals are inexact in binary, so a
/// product within rounding of a half counts as one. Absurd times saturate, well short of overflow.
inline std::int64_t to_samples(double seconds, double sample_rate) {
  const double samples = std::min(seconds * sample_rate, 0x1p60);
  return static_cast<std::int64_t>(std::floor(samples * (1 + 0x1p-51) + 0.5));
}

inline std::int64_t ms_to_samples(double milliseconds, double sample_rate) {
  return to_samples(milliseconds / 1000, sample_rate);
}

}  // namespace spikefront::run
