#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "run/report/svg.hpp"

namespace spikefront::run {

using BitmapColours = std::array<Colour, 16>;

/// A data URI of a picture whose pixels index `colours`, row by row from the bottom. It is a BMP
/// file, which every browser shows and which costs no compression: noise would not shrink anyway.
std::string bitmap_uri(std::span<const std::uint8_t> pixels, int width,
                       const BitmapColours& colours);

}  // namespace spikefront::run
