#pragma once

// Sample numbers as the recording has them, which a live stream knows only in its memory space.

#include <cstdint>

#include "spikefront/core/space.hpp"

namespace spikefront::detail {

/// Where a live stream stands. It lives in the context's memory space, so that a replayed graph
/// moves it on.
struct LivePosition {
  std::int64_t first = 0;       ///< The number of the stream's first sample.
  std::int64_t next = 0;        ///< The number of the next push's first sample.
  std::int64_t last_chunk = 0;  ///< The samples in the latest push.
};

/// Gives the samples of a view their numbers in the recording. Offline they have those already. A
/// replayed graph still has the views of its capture, so live only the position can tell.
struct SampleClock {
  const LivePosition* position = nullptr;  ///< Null offline.
  std::int64_t push_start = 0;             ///< The view's number for the push's first sample.

  /// Only for code that runs in the stream's memory space.
  SPIKEFRONT_HD std::int64_t operator()(std::int64_t sample) const {
    return position == nullptr ? sample : sample - push_start + position->next;
  }
  /// Live mode: the view's number for the stream's first sample.
  SPIKEFRONT_HD std::int64_t stream_start() const { return position->first - (*this)(0); }
  /// Whether a sample that a view holds is only filler, from before a live stream began.
  SPIKEFRONT_HD bool is_filler(std::int64_t sample) const {
    return position != nullptr && sample < stream_start();
  }
};

/// The latest values of a sequence, by their numbers in it.
template <class T>
struct Circular {
  T* data;
  std::int64_t size;  ///< A power of two.

  SPIKEFRONT_HD T& operator[](std::int64_t number) const { return data[number & (size - 1)]; }
};

/// The size of a `Circular` that holds so many values.
constexpr std::int64_t circular_size(std::int64_t values) {
  std::int64_t size = 1;
  while (size < values) size *= 2;
  return size;
}

}  // namespace spikefront::detail
