#pragma once

// The order of the chain holds across commands: no step follows one that comes after it.

#include <string_view>

#include "run/base/messages.hpp"
#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// Whether the recording has been through a step that comes after `step`.
bool is_too_late(const io::Recording& recording, io::Step step);

/// Throws if it is too late for the step that `flag` names.
void refuse_if_too_late(const io::Recording& recording, io::Step step, std::string_view flag);

/// Warns that `what` is skipped, because it is too late for `step`.
void warn_of_skipping(const io::Recording& recording, io::Step step, std::string_view what,
                      const Warner& warn);

}  // namespace spikefront::run
