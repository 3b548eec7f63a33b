#pragma once

#include <algorithm>
#include <vector>

#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Of the values that are not NaN; and NaN if there are none.
inline double median_of(std::vector<double> values) {
  std::erase_if(values, is_nan<double>);
  if (values.empty()) return not_a_number<double>;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace spikefront::detail
