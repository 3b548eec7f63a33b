#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/detail/checks.hpp"

namespace spikefront::detail {

/// Checks a choice among `columns` columns, and returns the number of channels that it gives.
inline int chosen_channels(int columns, const std::vector<std::int32_t>& chosen) {
  check_channels("columns", columns);
  if (chosen.empty()) return columns;
  check_channels("options.columns", std::ssize(chosen));
  for (const std::int32_t column : chosen) {
    require(column >= 0 && column < columns, "options.columns names column {}, but there are {}",
            column, columns);
  }
  return static_cast<int>(chosen.size());
}

/// The checked choice, or all columns if there is none.
inline std::vector<std::int32_t> columns_or_all(int columns, std::vector<std::int32_t> chosen) {
  const int channels = chosen_channels(columns, chosen);
  for (int column = static_cast<int>(chosen.size()); column < channels; ++column) {
    chosen.push_back(column);
  }
  return chosen;
}

}  // namespace spikefront::detail
