#pragma once

#include "run/result/result_folder.hpp"
#include "run/result/run_record.hpp"
#include "spikefront/core/drift.hpp"

namespace spikefront::run {

/// Writes a `Motion` of SpikeInterface for each shank that has an estimate, and one for all if they
/// agree. Their bins are on the `clock` of an `Input`. Records what there is, or else why not.
void write_motion(ResultFolder& folder, const Motion& motion, const io::Recording& recording,
                  const std::vector<double>& clock, bool is_after_correction, RunRecord& record);

/// Whether a run saw traces that it, or an earlier one, had corrected.
inline bool is_corrected(const io::Recording& recording, const RunRecord& record) {
  // With units, it is their templates that follow the motion.
  const RunRecord& settings = record["settings"];
  return recording.has_applied(io::Step::drift) ||
         (settings.contains("motion_digest") && !settings.contains("units_digest"));
}

}  // namespace spikefront::run
