#pragma once

// A recording's own files as the source of its frames.

#include <memory>
#include <vector>

#include "run/base/memory.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

std::shared_ptr<const FrameSource> file_frames(const io::Recording& recording);

/// For stretches that are read again and again, as the noise windows are. If the plan reads
/// archives, this inflates their chunks there side by side, and its source keeps them, up to 1 GiB.
void keep_inflated(const Plan& plan, const std::vector<SampleRange>& stretches, int threads);

/// What the threads of a pass hold of a source that has pieces of its own.
MemoryNeed piece_memory(const Plan& plan, int threads);

}  // namespace spikefront::run
