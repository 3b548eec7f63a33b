#include <array>

#include "io/formats/container/container.hpp"

namespace spikefront::io::internal {
namespace {

/// A little-endian number, or 0 past the end of the file.
template <class T>
T read_number(const File& file, std::int64_t offset) {
  T value = 0;
  if (offset + std::int64_t{sizeof value} <= file.size()) {
    file.read(offset, std::as_writable_bytes(std::span(&value, 1)));
  }
  return value;
}

bool has_text(const File& file, std::int64_t offset, std::string_view text) {
  return offset + std::ssize(text) <= file.size() &&
         file.read_string(offset, std::ssize(text)) == text;
}

/// `layout`, if whole frames fill the file, and as many as its header says.
std::optional<RawLayout> if_filled(const File& file, const RawLayout& layout,
                                   std::optional<std::int64_t> samples = std::nullopt) {
  const std::int64_t bytes = file.size() - layout.header_bytes;
  if (layout.columns < 1 || layout.columns > max_channels || bytes <= 0) return std::nullopt;
  const std::int64_t frame_bytes = layout.columns * size_of(layout.dtype);
  if (bytes % frame_bytes != 0 || (samples && *samples != bytes / frame_bytes)) return std::nullopt;
  return layout;
}

}  // namespace

// A type's code, its size, the number of axes (negative for 64-bit lengths) and their lengths.
std::optional<RawLayout> mda_layout(const File& file) {
  constexpr std::array types{Dtype::float32, Dtype::int16, Dtype::int32, Dtype::uint16,
                             Dtype::float64};
  const auto field = [&](std::int64_t index) { return read_number<std::int32_t>(file, 4 * index); };
  if (field(0) > -3 || field(0) < -7) return std::nullopt;
  const Dtype dtype = types.at(-3 - field(0));
  if (field(1) != size_of(dtype)) return std::nullopt;
  if (field(2) == 2) return if_filled(file, {20, field(3), dtype}, field(4));
  if (field(2) != -2) return std::nullopt;
  return if_filled(file, {28, read_number<std::int64_t>(file, 12), dtype},
                   read_number<std::int64_t>(file, 20));
}

// Chunks with a name and a length each, of which "fmt " comes before "data".
std::optional<RawLayout> wav_layout(const File& file) {
  constexpr int most_chunks = 64;
  constexpr int integers = 1;
  constexpr int floats = 3;
  constexpr int extensible = 0xFFFE;
  std::optional<RawLayout> layout;
  std::int64_t at = 12;
  for (int chunk = 0; chunk < most_chunks; ++chunk) {
    const std::int64_t length = read_number<std::uint32_t>(file, at + 4);
    const auto field = [&](int offset) {
      return read_number<std::uint16_t>(file, at + 8 + offset);
    };
    if (has_text(file, at, "fmt ")) {
      const int coding = field(0) == extensible ? field(24) : field(0);
      for (const Dtype dtype : {Dtype::int16, Dtype::int32, Dtype::float32, Dtype::float64}) {
        const bool is_float = dtype == Dtype::float32 || dtype == Dtype::float64;
        if (coding != (is_float ? floats : integers) || field(14) != 8 * size_of(dtype)) continue;
        layout = {0, field(2), dtype,
                  static_cast<double>(read_number<std::uint32_t>(file, at + 12))};
      }
    } else if (has_text(file, at, "data")) {
      if (!layout || at + 8 + length != file.size()) return std::nullopt;
      layout->header_bytes = at + 8;
      return if_filled(file, *layout);
    }
    at += 8 + length + length % 2;
  }
  return std::nullopt;
}

// Since version 2.2 the samples come in packets, and each pause starts another.
std::optional<RawLayout> nsx_layout(const File& file) {
  constexpr double clock_rate = 30000;
  const auto field = [&](std::int64_t at) -> std::int64_t {
    return read_number<std::uint32_t>(file, at);
  };
  const auto rate = [&](std::int64_t period) {
    return period > 0 ? clock_rate / static_cast<double>(period) : 0;
  };
  if (has_text(file, 0, "NEURALSG")) {
    return if_filled(file, {32 + 4 * field(28), field(28), Dtype::int16, rate(field(24))});
  }
  const std::int64_t first_frame = field(10) + (has_text(file, 0, "NEURALCD") ? 9 : 13);
  return if_filled(file, {first_frame, field(310), Dtype::int16, rate(field(286))},
                   field(first_frame - 4));
}

}  // namespace spikefront::io::internal
