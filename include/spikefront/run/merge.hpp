#pragma once

#include <filesystem>
#include <vector>

#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Joins the result folders that `detect`, `templates`, `match` or an earlier `merge` wrote for
/// adjoining ranges, given in any order, into the result of one run over them all. It reads neither
/// the recording nor the sorting, and its memory does not grow with the spikes.
///
/// Throws `io::FileError`, naming the folder, for a range that is missing, doubled or overlapping,
/// for other settings or another input, and for a result that is unfinished or damaged.
Summary merge(const std::vector<std::filesystem::path>& folders, const Output& output,
              const Observer& observer = {});

/// Copies all of the result in `folder` or none, by the rules by which a run writes one.
void copy_result(const std::filesystem::path& folder, Output output, const Observer& observer = {});

}  // namespace spikefront::run
