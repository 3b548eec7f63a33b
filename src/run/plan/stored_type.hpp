#pragma once

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Warns if the good channels make no sense as the recording's type, but do as another.
void warn_of_another_type(const Plan& plan, const Warner& warn);

}  // namespace spikefront::run
