#pragma once

// A recording's geometry, as the library's operations take it.

#include <cstdint>
#include <string_view>
#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// What becomes of a column without a position.
enum class Unplaced {
  alone,    ///< On a shank of its own.
  in_line,  ///< With the others of its shank that have none, in the order of the columns.
};

std::vector<Site> sites_of(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                           Unplaced unplaced);

std::vector<std::int32_t> unplaced_among(const io::Recording& recording,
                                         const std::vector<std::int32_t>& columns);

/// Throws unless each of `columns` has a position, which `flag` needs.
void require_positions(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                       std::string_view flag);

}  // namespace spikefront::run
