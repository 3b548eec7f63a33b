#pragma once

// What a run has found wrong with its recording, for `run.json` and the report.

#include <cstdint>
#include <string>
#include <vector>

#include "run/quality/fault_watch.hpp"
#include "run/quality/quality.hpp"

namespace spikefront::run {

/// For each column, given those that are used; empty for one that is not neural.
std::vector<std::string> verdict_words(const Plan& plan, const std::vector<std::int32_t>& columns);
/// The inverse of `verdict_words`.
std::vector<Quality::Verdict> verdicts_named(const std::vector<std::string>& words);

Quality quality_of(const Plan& plan, const PreprocessOptions& processing, const PassFaults& faults);
/// Adds what a pass has met to what is known before it.
Quality with_faults(Quality quality, const PassFaults& faults);

}  // namespace spikefront::run
