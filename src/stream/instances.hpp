#pragma once

#include "spikefront/core/space.hpp"

/// Expands `EACH(Space)` for each back end of this build.
#if SPIKEFRONT_HAS_CUDA
#define SPIKEFRONT_FOR_EACH_SPACE(EACH) EACH(Host) EACH(Device)
#else
#define SPIKEFRONT_FOR_EACH_SPACE(EACH) EACH(Host)
#endif
