#pragma once

#include <cstdint>

#include "spikefront/core/space.hpp"

/// Expands `EACH(Space)` for each back end of this build.
#if SPIKEFRONT_HAS_CUDA
#define SPIKEFRONT_FOR_EACH_SPACE(EACH) EACH(Host) EACH(Device)
#else
#define SPIKEFRONT_FOR_EACH_SPACE(EACH) EACH(Host)
#endif

/// Expands `EACH(In, Space)` for each type that a stream takes, on each back end of this build.
#define SPIKEFRONT_FOR_EACH_INPUT(EACH, Space) \
  EACH(std::int16_t, Space) EACH(float, Space) EACH(double, Space)
#if SPIKEFRONT_HAS_CUDA
#define SPIKEFRONT_FOR_EACH_STREAM(EACH) \
  SPIKEFRONT_FOR_EACH_INPUT(EACH, Host) SPIKEFRONT_FOR_EACH_INPUT(EACH, Device)
#else
#define SPIKEFRONT_FOR_EACH_STREAM(EACH) SPIKEFRONT_FOR_EACH_INPUT(EACH, Host)
#endif
