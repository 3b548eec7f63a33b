#pragma once

// From a recording's stored bytes to the values that are processed.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <spikefront/core/traces.hpp>
#include <spikefront/io/recording.hpp>

namespace spikefront::io::internal {

/// Calls `work(Stored{})` with the type that holds a value of `dtype`.
template <class Work>
void with_stored_type(Dtype dtype, Work work) {
  if (dtype == Dtype::int16) work(std::int16_t{});
  if (dtype == Dtype::uint16) work(std::uint16_t{});
  if (dtype == Dtype::int32) work(std::int32_t{});
  if (dtype == Dtype::float32) work(float{});
  if (dtype == Dtype::float64) work(double{});
}

/// What `uint16` values are centred on, and 0 for other types.
constexpr int centre_of(Dtype dtype) { return dtype == Dtype::uint16 ? 32768 : 0; }

/// Calls `read(block, values)` and then `use(block, values)` for blocks of `frames` that stay in
/// cache between the two, or for all at once if `whole`.
template <class T, class Read, class Use>
void read_in_blocks(SampleRange frames, int columns, bool whole, const Read& read, Use use) {
  const std::int64_t length = whole ? frames.size() : std::max((1 << 16) / std::max(columns, 1), 1);
  const auto values =
      std::make_unique_for_overwrite<T[]>(std::min(length, frames.size()) * columns);
  for (std::int64_t first = frames.start; first < frames.stop; first += length) {
    const SampleRange block{first, frames.clamp(first + length)};
    read(block, values.get());
    use(block, static_cast<const T*>(values.get()));
  }
}

/// Fills `out` with what `read_bytes(frames, bytes)` gives, centred, and less the columns'
/// `offsets` if there are any. An `int16_t` is only for types of 16 bits.
template <class T, class ReadBytes>
void read_converted(const Recording& recording, const ReadBytes& read_bytes, SampleRange frames,
                    T* out, std::span<const double> offsets = {}, bool whole = false) {
  const int columns = recording.column_count();
  with_stored_type(recording.dtype, [&]<class Stored>(Stored) {
    const auto read = [&](SampleRange block, Stored* values) {
      read_bytes(block, std::as_writable_bytes(std::span(values, block.size() * columns)));
    };
    if constexpr (std::same_as<Stored, T>) {
      if (offsets.empty()) return read(frames, out);
    }
    if constexpr (std::is_floating_point_v<T> || sizeof(Stored) == 2) {
      constexpr int centre = std::is_unsigned_v<Stored> ? centre_of(Dtype::uint16) : 0;
      read_in_blocks<Stored>(
          frames, columns, whole, read, [&](SampleRange block, const Stored* in) {
            const Stored* const end = in + block.size() * columns;
            if (offsets.empty()) {
              out =
                  std::transform(in, end, out, [](Stored v) { return static_cast<T>(v - centre); });
              return;
            }
            for (; in != end; in += columns) {
              out = std::transform(
                  in, in + columns, offsets.begin(), out,
                  [](Stored v, double offset) { return static_cast<T>(v - centre - offset); });
            }
          });
    }
  });
}

}  // namespace spikefront::io::internal
