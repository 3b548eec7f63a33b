#pragma once

// Parts of traces, and how to have them in the cache in time.

#include <cstdint>

#include "spikefront/core/traces.hpp"
#include "support/team.hpp"

namespace spikefront::detail {

template <class T>
using View = Traces<T, Host>;

template <class T>
View<const T> read_only(const View<T>& view) {
  return {view.data, view.channels, view.samples, view.pitch, view.layout, view.first_sample};
}

template <class T>
View<T> channels_of(View<T> view, int first, int count) {
  view.data += first * view.channel_stride();
  view.channels = count;
  return view;
}

/// Views scratch memory as the given samples of some channels.
template <class T>
View<T> tile_at(T* data, Layout layout, int channels, SampleRange range, std::int64_t pitch) {
  return {data, channels, range.size(), pitch, layout, range.start};
}

/// A pitch of an odd number of cache lines, whose rows do not evict one another.
template <class T>
constexpr std::int64_t tile_pitch(std::int64_t row_length) {
  const std::int64_t line = whole_lines<T>(1);
  return (ceil_div(row_length, line) | 1) * line;
}

/// The `index`-th piece of `length` samples of a range.
constexpr SampleRange piece_of(SampleRange range, std::int64_t length, std::int64_t index) {
  const std::int64_t start = range.start + index * length;
  return SampleRange{start, start + length}.within(range);
}

/// Calls `visit(first, count)` for each run of consecutive numbers in a list of channels.
template <class Visit>
void for_each_run(const std::int32_t* channels, int size, const Visit& visit) {
  for (int first = 0, last = 0; first < size; first = last) {
    ++last;
    while (last < size && channels[last] == std::int64_t{channels[last - 1]} + 1) ++last;
    visit(first, last - first);
  }
}

/// Prefetches an interval of memory, which need not exist, from four places at once. A single
/// stream leaves most of a core's prefetchers idle.
class FourStreams {
 public:
  static constexpr int count = 4;

  FourStreams(const void* origin, std::int64_t distance, std::int64_t bytes)
      : next_(reinterpret_cast<std::uintptr_t>(origin) + distance), quarter_(bytes / count) {}

  /// Fetches a line of each stream.
  void fetch() {
    for (int i = 0; i < count; ++i) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past its array would be undefined
      __builtin_prefetch(reinterpret_cast<const void*>(next_ + i * quarter_), 0, 2);
    }
    next_ += cache_line;
  }

 private:
  std::uintptr_t next_;
  std::uintptr_t quarter_;
};

/// Prefetches a view a few cache lines at a time, so that memory works while the core computes.
class Lookahead {
 public:
  Lookahead() = default;

  template <class T>
  explicit Lookahead(const View<T>& view)
      : row_(reinterpret_cast<const char*>(view.data)),
        rows_(view.samples == 0 ? 0 : view.rows()),
        row_bytes_(view.row_length() * std::int64_t{sizeof(T)}),
        pitch_(view.pitch * std::int64_t{sizeof(T)}) {
    if (rows_ > 1 && pitch_ - row_bytes_ < cache_line) {
      row_bytes_ += (rows_ - 1) * pitch_;
      rows_ = 1;
    }
  }

  /// At least as many lines as are left.
  std::int64_t lines() const {
    return rows_ * (ceil_div(row_bytes_, cache_line) + 1) - offset_ / cache_line;
  }

  void fetch(std::int64_t lines) {
    constexpr int into_second_level = 2;
    for (; lines > 0 && rows_ > 0; --lines) {
      const char* const address = row_ + offset_;
      __builtin_prefetch(address, 0, into_second_level);
      offset_ += cache_line - (reinterpret_cast<std::intptr_t>(address) & (cache_line - 1));
      if (offset_ < row_bytes_) continue;
      offset_ = 0;
      if (--rows_ > 0) row_ += pitch_;
    }
  }

 private:
  const char* row_ = nullptr;
  std::int64_t rows_ = 0;
  std::int64_t row_bytes_ = 0;
  std::int64_t pitch_ = 0;
  std::int64_t offset_ = 0;
};

}  // namespace spikefront::detail
