#pragma once

// What `--clean` and the flags that it stands for come to on a recording.

#include <cstdint>
#include <optional>
#include <vector>

#include "run/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// The saturation and gaps that the recording can still be searched for, blanked or not.
Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options);

/// What is to be blanked, if anything.
std::optional<Blanking> resolve_blanking(const Plan& plan, const ProcessingOptions& options,
                                         const Warner& warn);

/// The delay of each of `columns`, or none if there is to be no phase shift.
std::vector<double> resolve_delays(const io::Recording& recording, const ProcessingOptions& options,
                                   const std::vector<std::int32_t>& columns, const Warner& warn);

/// Whether one of `columns` has a delay that is not corrected, or is not known to be.
bool may_have_delays(const io::Recording& recording, const std::vector<std::int32_t>& columns);

/// Sets the plan's verdicts on the columns of `processing`, which has no reference yet, and takes
/// the dead and noisy ones out of it if the options say so.
void judge_columns(Plan& plan, const ProcessingOptions& options, int threads,
                   PreprocessOptions& processing, const Warner& warn);

}  // namespace spikefront::run
