#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <spikefront/io/recording.hpp>
#include <spikefront/stream/noise.hpp>

namespace spikefront::io {
namespace internal {
class StoredFrames;
}

/// Reads frames of a recording into the caller's memory. Any number of threads may read at once,
/// and copies share one open file.
///
/// Each call fills `out` with frames `[first, first + count)`: time-major, every column, no padding
/// and no gain. A range outside the recording throws `std::invalid_argument`. A read that fails, or
/// a file that has shrunk, throws `FileError`.
///
/// An archive is inflated chunk by chunk, on the calling thread. The latest chunks are kept, so
/// reading on in steps of any size inflates each once. A damaged chunk throws `FileError`.
class FrameReader {
 public:
  explicit FrameReader(const Recording& recording);

  /// These take a vector, a `Buffer` or a span, and throw `std::invalid_argument` unless it has
  /// exactly the size of the frames.
  ///
  /// `int16_t` is for `int16` and `uint16` files. `float` is for any file, with `int32` and
  /// `float64` rounded to nearest. `double` is for any file, and exact. `uint16` is centred.
  void read(std::int64_t first, std::int64_t count, Span<std::int16_t, Host> out) const;
  void read(std::int64_t first, std::int64_t count, Span<float, Host> out) const;
  void read(std::int64_t first, std::int64_t count, Span<double, Host> out) const;

  /// The bytes as stored. `out` has exactly `Recording::frame_bytes()` for each frame.
  void read_bytes(std::int64_t first, std::int64_t count, Span<std::byte, Host> out) const;

  /// Whether the file can be read as `int16_t`.
  bool is_16_bit() const;

 private:
  const internal::StoredFrames& stored() const;

  std::shared_ptr<const internal::StoredFrames> stored_;
};

/// The recording as the `Source` that fits take, in a type that `FrameReader` can read it as. Its
/// `read` numbers what it returns, so that can be pushed into a stream too. A copy has its own
/// memory.
template <Stored In>
[[nodiscard]] Source<In> source_of(const Recording& recording, std::int64_t max_chunk = 16384) {
  const int columns = recording.column_count();
  auto read = [reader = FrameReader(recording), values = std::vector<In>(),
               columns](SampleRange range) mutable {
    detail::require(range.size() <= detail::max_sample / max_channels, "read needs a finite range");
    values.resize(range.size() * columns);
    reader.read(range.start, range.size(), values);
    return time_major<Host>(values.data(), columns, range.size()).starting_at(range.start);
  };
  return {columns, recording.samples, recording.sample_rate, std::move(read), max_chunk};
}

}  // namespace spikefront::io
