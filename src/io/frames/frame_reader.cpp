#include <algorithm>
#include <bit>
#include <spikefront/io/frame_reader.hpp>
#include <type_traits>

#include "io/frames/stored_frames.hpp"

namespace spikefront::io {

static_assert(std::endian::native == std::endian::little, "recordings are read without swapping");

struct FrameReader::State {
  internal::StoredFrames stored;
  Dtype dtype;
  std::int64_t columns;

  explicit State(const Recording& recording)
      : stored(recording), dtype(recording.dtype), columns(recording.column_count()) {}

  /// The start of `out`, which must hold `per_column` elements for each value of the frames.
  template <class T>
  T* checked(std::int64_t first, std::int64_t count, Span<T, Host> out, int per_column = 1) const {
    stored.require_within(first, count);
    detail::require(out.size() == count * columns * per_column,
                    "{} frames of {} columns take {} elements, but the output has {}", count,
                    columns, count * columns * per_column, out.size());
    return out.data();
  }

  template <class Stored, class T>
  void read_from(std::int64_t first, std::span<T> out) const {
    if constexpr (std::is_same_v<Stored, T>) {
      stored.read(first, std::as_writable_bytes(out));
    } else {
      // Small enough to stay in cache between the read and the conversion.
      constexpr std::int64_t cached_values = (std::int64_t{128} << 10) / sizeof(Stored);
      const std::size_t piece_values =
          std::max(cached_values - cached_values % std::max<std::int64_t>(columns, 1), columns);
      constexpr int centre = std::is_unsigned_v<Stored> ? 32768 : 0;
      const auto buffer = std::make_unique_for_overwrite<Stored[]>(piece_values);
      while (!out.empty()) {
        const std::span piece(buffer.get(), std::min(piece_values, out.size()));
        stored.read(first, std::as_writable_bytes(piece));
        std::ranges::transform(piece, out.begin(),
                               [](Stored value) { return static_cast<T>(value - centre); });
        first += std::ssize(piece) / columns;
        out = out.subspan(piece.size());
      }
    }
  }

  template <class T>
  void read(std::int64_t first, std::int64_t count, T* values) const {
    stored.require_within(first, count);
    const std::span out(values, count * columns);
    if (dtype == Dtype::int16) read_from<std::int16_t>(first, out);
    if (dtype == Dtype::uint16) read_from<std::uint16_t>(first, out);
    if constexpr (std::is_floating_point_v<T>) {
      if (dtype == Dtype::int32) read_from<std::int32_t>(first, out);
      if (dtype == Dtype::float32) read_from<float>(first, out);
      if (dtype == Dtype::float64) read_from<double>(first, out);
    }
  }
};

FrameReader::FrameReader(const Recording& recording) : state_(std::make_shared<State>(recording)) {}

const FrameReader::State& FrameReader::state() const {
  detail::require_not_moved_from(state_ != nullptr, "a FrameReader");
  return *state_;
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<std::int16_t, Host> out) const {
  read(first, count, state().checked(first, count, out));
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<float, Host> out) const {
  read(first, count, state().checked(first, count, out));
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<double, Host> out) const {
  read(first, count, state().checked(first, count, out));
}

void FrameReader::read_bytes(std::int64_t first, std::int64_t count,
                             Span<std::byte, Host> out) const {
  read_bytes(first, count, state().checked(first, count, out, size_of(state().dtype)));
}

void FrameReader::read(std::int64_t first, std::int64_t count, std::int16_t* out) const {
  detail::require(is_16_bit(), "a {} recording cannot be read as int16", to_string(state().dtype));
  state().read(first, count, out);
}

void FrameReader::read(std::int64_t first, std::int64_t count, float* out) const {
  state().read(first, count, out);
}

void FrameReader::read(std::int64_t first, std::int64_t count, double* out) const {
  state().read(first, count, out);
}

void FrameReader::read_bytes(std::int64_t first, std::int64_t count, std::byte* out) const {
  state().stored.require_within(first, count);
  state().stored.read(first, std::span(out, count * state().columns * size_of(state().dtype)));
}

bool FrameReader::is_16_bit() const { return size_of(state().dtype) == 2; }

}  // namespace spikefront::io
