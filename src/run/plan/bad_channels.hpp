#pragma once

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Sets the plan's verdicts on the columns of `processing`, which has no reference yet, and takes
/// the dead and noisy ones out of it if the options say so.
void judge_columns(Plan& plan, const ProcessingOptions& options, int threads,
                   PreprocessOptions& processing, const Warner& warn);

}  // namespace spikefront::run
