#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "spikefront/core/channel_rows.hpp"

namespace spikefront::detail {

using Point = std::array<double, 3>;

/// Compiled into the library, so that the caller's floating-point flags change no result.
ChannelRows neighbours_within(const std::vector<Point>& points, double radius,
                              const std::vector<std::int32_t>& shanks);

}  // namespace spikefront::detail
