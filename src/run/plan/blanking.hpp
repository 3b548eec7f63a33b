#pragma once

#include <optional>

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// The saturation and gaps that the recording can still be searched for, blanked or not, and its
/// joins.
Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options);

/// What is to be blanked, and the joins; or nothing.
std::optional<Blanking> resolve_blanking(const Plan& plan, const ProcessingOptions& options,
                                         const Warner& warn);

/// Not if its `blanking` is there only for the joins.
bool blanks_anything(const PreprocessOptions& processing);

}  // namespace spikefront::run
