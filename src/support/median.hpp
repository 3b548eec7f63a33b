#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Of the values that are not NaN; and NaN if there are none.
inline double median_of(std::vector<double> values) {
  std::erase_if(values, is_nan<double>);
  if (values.empty()) return not_a_number<double>;
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return ((values.size() % 2 == 1 ? *upper : *std::max_element(values.begin(), upper)) + *upper) /
         2;
}

/// The value whose rank is nearest to that share of the way from the least to the most; 0 of none.
inline double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace spikefront::detail
