#include <bit>
#include <spikefront/io/frame_reader.hpp>

#include "io/frames/conversion.hpp"
#include "io/frames/stored_frames.hpp"

namespace spikefront::io {

static_assert(std::endian::native == std::endian::little, "recordings are read without swapping");

namespace {

template <class T>
void read_frames(const internal::StoredFrames& stored, std::int64_t first, std::int64_t count,
                 Span<T, Host> out) {
  const Recording& recording = stored.recording();
  constexpr bool as_stored = std::same_as<T, std::byte>;
  stored.require_within(first, count);
  const std::int64_t size =
      count * (as_stored ? recording.frame_bytes() : recording.column_count());
  detail::require(out.size() == size,
                  "{} frames of {} columns take {} elements, but the output has {}", count,
                  recording.column_count(), size, out.size());
  const auto read = [&](SampleRange frames, std::span<std::byte> bytes) {
    stored.read(frames.start, bytes);
  };
  if constexpr (as_stored) {
    read({first, first + count}, out);
  } else {
    internal::read_converted(recording, read, {first, first + count}, out.data());
  }
}

}  // namespace

FrameReader::FrameReader(const Recording& recording)
    : stored_(std::make_shared<internal::StoredFrames>(recording)) {}

const internal::StoredFrames& FrameReader::stored() const {
  detail::require_not_moved_from(stored_ != nullptr, "a FrameReader");
  return *stored_;
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<std::int16_t, Host> out) const {
  detail::require(is_16_bit(), "a {} recording cannot be read as int16",
                  to_string(stored().recording().dtype));
  read_frames(stored(), first, count, out);
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<float, Host> out) const {
  read_frames(stored(), first, count, out);
}

void FrameReader::read(std::int64_t first, std::int64_t count, Span<double, Host> out) const {
  read_frames(stored(), first, count, out);
}

void FrameReader::read_bytes(std::int64_t first, std::int64_t count,
                             Span<std::byte, Host> out) const {
  read_frames(stored(), first, count, out);
}

bool FrameReader::is_16_bit() const { return size_of(stored().recording().dtype) == 2; }

}  // namespace spikefront::io
