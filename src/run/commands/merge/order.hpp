#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "run/commands/merge/notes.hpp"

namespace spikefront::run {

struct RangeFolder {
  std::filesystem::path path;
  SampleRange range;
  std::optional<Split> split;
};

/// In the order of their ranges. Refuses folders that do not make up one run, with every sample
/// once.
std::vector<RangeFolder> in_order(const std::vector<std::filesystem::path>& folders,
                                  const Observer& observer);

}  // namespace spikefront::run
