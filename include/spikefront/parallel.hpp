#pragma once

#include <cstdint>
#include <functional>

#include "spikefront/core/context.hpp"

namespace spikefront {

/// Is told the share of the work that is done, on the thread that asked for it. It may throw, to
/// stop the work.
using ShareDone = std::function<void(double)>;

/// Calls `task` once for each index under `count`, on the context's threads, and waits. Tasks start
/// in the order of their indices, so put the longest first. The first exception is passed on.
void for_each_task(Context<Host>& context, std::int64_t count,
                   const std::function<void(std::int64_t)>& task, const ShareDone& progress = {});

}  // namespace spikefront
