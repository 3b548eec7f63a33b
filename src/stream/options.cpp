#include "spikefront/stream/options.hpp"

#include <algorithm>
#include <cmath>

#include "spikefront/detail/blanking.hpp"

int spikefront::PreprocessOptions::samples_in(double milliseconds, int otherwise) const {
  if (!band || !(band->sample_rate > 0)) return otherwise;
  return static_cast<int>(std::lround(std::min(milliseconds * band->sample_rate / 1000, 0x1p30)));
}

int spikefront::PreprocessOptions::still_samples() const {
  return blanking ? blanking->still.value_or(std::max(samples_in(2, 60), detail::shortest_gap)) : 0;
}
