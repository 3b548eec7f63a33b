#pragma once

#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Not `std::isfinite`: unless that is inlined, the linker may take a copy made with -ffast-math.
template <class T>
bool is_finite(T value) {
  return magnitude(value) < infinity<T>;
}

}  // namespace spikefront::detail
