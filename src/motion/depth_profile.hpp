#pragma once

#include "motion/drift_raster.hpp"
#include "spikefront/core/drift.hpp"

namespace spikefront::detail {

/// Of all of a shank's spikes, each moved back by the drift.
DepthProfile profile_at_rest(Context<Host>& context, const Raster& raster, const Strips& strips,
                             const Drift& drift);

}  // namespace spikefront::detail
