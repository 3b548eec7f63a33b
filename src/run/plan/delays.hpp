#pragma once

#include <cstdint>
#include <vector>

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// The delay of each of `columns`, or none if there is to be no phase shift.
std::vector<double> resolve_delays(const io::Recording& recording, const ProcessingOptions& options,
                                   const std::vector<std::int32_t>& columns, const Warner& warn);

/// Whether one of `columns` has a delay that is not corrected, or is not known to be.
bool may_have_delays(const io::Recording& recording, const std::vector<std::int32_t>& columns);

}  // namespace spikefront::run
