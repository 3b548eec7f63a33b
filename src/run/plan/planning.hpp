#pragma once

// The first steps of every plan.

#include <string_view>

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

void require_positive(std::string_view flag, double value);
void require_not_negative(std::string_view flag, double value);

/// The recording at the input's paths, joined if there are several.
io::Recording open_paths(const Input& input);

/// What the recording has from `start` to `stop`, before any `part` is taken of it.
SampleRange range_to_split(const io::Recording& recording, const RunOptions& options);

/// Checks the options, opens the input and sets the range.
void open_plan(Plan& plan, const Input& input, const RunOptions& options, const Warner& warn);

}  // namespace spikefront::run
