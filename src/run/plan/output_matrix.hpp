#pragma once

#include "run/base/messages.hpp"
#include "spikefront/run/preprocess.hpp"

namespace spikefront::run {

/// Gives a plan whose other steps are settled the matrix for `--whiten` and `--interpolate`.
void resolve_matrix(PreprocessPlan& plan, const Warner& warn);

}  // namespace spikefront::run
