#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/units.hpp"

namespace spikefront::bench {

/// Whitened traces in which each unit fires at 5 Hz, with the template that it has at rest.
struct FiringUnits {
  FiringUnits(const UnitBank& bank, std::int64_t length);

  std::vector<float> traces;  ///< Time-major.
  std::vector<std::int64_t> samples;
  std::vector<std::int64_t> ids;
};

void register_matching();

}  // namespace spikefront::bench
