#pragma once

#include <oneapi/tbb/task_arena.h>

#include "spikefront/core/context.hpp"

namespace spikefront::detail {

/// The context's threads, for other work that should share them.
tbb::task_arena& arena_of(Context<Host>& context);

}  // namespace spikefront::detail
