#pragma once

// How every streaming class takes in chunks and carries samples from one to the next.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "spikefront/convert.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/stream.hpp"

namespace spikefront::detail {

/// Makes room for `size` values, and keeps none. Waits if it has to allocate.
template <class T, class Space>
void reserve(Context<Space>& context, Buffer<T, Space>& buffer, std::int64_t size) {
  if (size <= buffer.size()) return;
  context.wait();
  buffer = Buffer<T, Space>(context, std::max(size, buffer.size() + buffer.size() / 2));
}

/// Copies host values into the front of `buffer`, which grows if it must.
template <class T, class Space>
Span<const T, Space> upload_into(Context<Space>& context, const T* values, std::int64_t size,
                                 Buffer<T, Space>& buffer) {
  reserve(context, buffer, size);
  const Span<T, Space> front = buffer.span().subspan(0, size);
  copy(context, Span<const T, Host>(values, size), front);
  return front;
}

/// Brings chunks into the context's memory space.
template <class T, class Space>
class Inbox {
 public:
  void reserve(Context<Space>& context, std::int64_t values) {
    if constexpr (!std::same_as<Space, Host>) detail::reserve(context, uploaded_, values);
  }

  /// The chunk itself if it is there already; else a copy, valid until the next.
  Traces<const T, Space> fetch(Context<Space>& context, Chunk<T, Space> chunk) {
    const Traces<const T, Space>& given = chunk.traces;
    if (!chunk.needs_upload) return given;
    reserve(context, given.samples * given.channels);
    const Traces<T, Space> uploaded{uploaded_.data(),   given.channels, given.samples,
                                    given.row_length(), given.layout,   given.first_sample};
    copy(context, given, uploaded);
    return uploaded;
  }

 private:
  Buffer<T, Space> uploaded_;
};

struct WindowOptions {
  /// Starts wide rows on cache lines. Rows that adjoin are quicker to upload into.
  bool aligned = false;
  /// Keeps the newest sample at the end of the memory, so that the work of a push depends on its
  /// size alone and a captured push can be replayed. Otherwise samples move only to make room.
  bool replayable = false;
};

/// The latest samples of a stream, time-major and in one piece.
template <class T, class Space>
class Window {
 public:
  Window(Context<Space>& context, int channels, std::int64_t capacity,
         const WindowOptions& options = {})
      : channels_(channels),
        pitch_(pitch_for(channels, options)),
        replayable_(options.replayable),
        values_(context, capacity * pitch_) {}

  int channels() const { return channels_; }
  SampleRange range() const { return held_; }

  /// Valid until the window is next extended.
  Traces<T, Space> traces() {
    return time_major<Space>(row(first_row_), channels_, held_.size(), pitch_)
        .starting_at(held_.start);
  }

  /// Forgets everything. The next sample is number `sample`.
  void restart(std::int64_t sample) {
    held_ = {sample, sample};
    first_row_ = 0;
  }

  void drop_before(std::int64_t sample) {
    if (sample >= held_.stop) return restart(sample);
    const std::int64_t dropped = std::max<std::int64_t>(sample - held_.start, 0);
    held_.start += dropped;
    first_row_ += dropped;
  }

  void keep_last(std::int64_t samples) { drop_before(held_.stop - samples); }

  /// Tells a replayable window what replays have left in it.
  void resume_with(SampleRange held) {
    held_ = held;
    first_row_ = capacity() - held.size();
  }

  /// Makes room for more samples. Waits only if the memory has to grow.
  void reserve(Context<Space>& context, std::int64_t samples) {
    const std::int64_t needed = held_.size() + samples;
    if (needed > capacity()) grow(context, std::max(needed, capacity() + capacity() / 2));
    if (replayable_) {
      slide_to(context, capacity() - needed);
    } else if (first_row_ + needed > capacity()) {
      slide_to(context, 0);
    }
  }

  /// Adds samples, and returns them for the caller to fill.
  Traces<T, Space> extend(Context<Space>& context, std::int64_t samples) {
    reserve(context, samples);
    held_.stop += samples;
    return traces().slice({held_.stop - samples, held_.stop});
  }

  void append(Context<Space>& context, Chunk<T, Space> chunk) {
    const Traces<T, Space> added = extend(context, chunk.traces.samples);
    if (chunk.traces.is_time_major()) {
      copy(context, chunk.traces, added);
    } else {
      convert(context, inbox_.fetch(context, chunk).starting_at(added.first_sample), added);
    }
  }

 private:
  static std::int64_t pitch_for(int channels, const WindowOptions& options) {
    constexpr std::int64_t line = 64 / sizeof(T);
    return options.aligned && channels >= 64 ? ceil_div(channels, line) * line : channels;
  }

  std::int64_t capacity() const { return values_.size() / pitch_; }
  T* row(std::int64_t index) { return values_.data() + index * pitch_; }

  void slide_to(Context<Space>& context, std::int64_t first_row) {
    const std::size_t row_bytes = pitch_ * sizeof(T);
    if (first_row != first_row_ && !held_.empty()) {
      run(context,
          SlideJob{row(first_row), (first_row_ - first_row) * row_bytes, held_.size() * row_bytes});
    }
    first_row_ = first_row;
  }

  void grow(Context<Space>& context, std::int64_t capacity) {
    Buffer<T, Space> grown(context, capacity * pitch_);
    copy(context, traces(), time_major<Space>(grown.data(), channels_, held_.size(), pitch_));
    context.wait();
    values_ = std::move(grown);
    first_row_ = 0;
  }

  int channels_;
  std::int64_t pitch_;
  bool replayable_;
  Buffer<T, Space> values_;
  Inbox<T, Space> inbox_;
  SampleRange held_{0, 0};
  std::int64_t first_row_ = 0;
};

}  // namespace spikefront::detail
