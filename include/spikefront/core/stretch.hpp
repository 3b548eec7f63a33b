#pragma once

#include <cstdint>

namespace spikefront {

/// The samples `[start, stop)` of one channel.
struct Stretch {
  std::int32_t channel;
  std::int64_t start;
  std::int64_t stop;
};

/// Where an interval is highest or lowest, and the signed value there.
template <class T>
struct Extremum {
  std::int64_t sample;
  T value;
};

}  // namespace spikefront
