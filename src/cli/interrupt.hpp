#pragma once

namespace spikefront::cli {

/// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that a run can unwind. A second
/// SIGINT ends the process at once.
void defer_interrupts();

bool was_interrupted();

}  // namespace spikefront::cli
