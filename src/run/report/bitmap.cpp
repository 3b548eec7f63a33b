#include "run/report/bitmap.hpp"

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

namespace spikefront::run {
namespace {

std::string base64(std::vector<std::uint8_t> bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::size_t padding = (3 - bytes.size() % 3) % 3;
  bytes.resize(bytes.size() + padding);
  std::string text(bytes.size() / 3 * 4, ' ');
  char* next = text.data();
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    const int group = bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2];
    for (const int shift : {18, 12, 6, 0}) *next++ = digits[group >> shift & 63];
  }
  return text.replace(text.size() - padding, padding, padding, '=');
}

}  // namespace

std::string bitmap_uri(std::span<const std::uint8_t> pixels, int width,
                       const BitmapColours& colours) {
  constexpr int bits_per_pixel = 4;
  constexpr int info_bytes = 40;
  constexpr int header_bytes = 14 + info_bytes + 4 * std::tuple_size_v<BitmapColours>;
  const int height = static_cast<int>(pixels.size()) / width;
  const int row_bytes = (width + 7) / 8 * 4;
  const int file_bytes = header_bytes + height * row_bytes;

  std::vector<std::uint8_t> file{'B', 'M'};
  constexpr int one_plane = 1;
  for (const int word : {file_bytes, 0, header_bytes, info_bytes, width, height,
                         one_plane | bits_per_pixel << 16, 0, 0, 0, 0, 0, 0}) {
    for (const int shift : {0, 8, 16, 24}) file.push_back(static_cast<std::uint8_t>(word >> shift));
  }
  for (const Colour& colour : colours) {
    for (const double part : {colour.blue, colour.green, colour.red, 0.0}) {
      file.push_back(static_cast<std::uint8_t>(std::lround(part)));
    }
  }
  file.resize(file_bytes);
  for (std::size_t y = 0; std::cmp_less(y, height); ++y) {
    const std::uint8_t* pixel = &pixels[y * width];
    std::uint8_t* pair = &file[header_bytes + y * row_bytes];
    for (int x = 0; x < width / 2; ++x, pixel += 2) *pair++ = pixel[0] << bits_per_pixel | pixel[1];
    if (width % 2 == 1) *pair = *pixel << bits_per_pixel;
  }
  return "data:image/bmp;base64," + base64(std::move(file));
}

}  // namespace spikefront::run
