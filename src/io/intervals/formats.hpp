#pragma once

#include <spikefront/io/stretches.hpp>

#include "io/base/file.hpp"

// Both give intervals within the recording, in the order of the file, and add what is suspicious to
// `doubts`, as it would follow the file's name.
namespace spikefront::io::internal {

std::vector<SampleRange> read_interval_table(const fs::path& file, const Recording& recording,
                                             std::vector<std::string>& doubts);

std::vector<SampleRange> read_event_intervals(const fs::path& file, const Recording& recording,
                                              std::vector<std::string>& doubts);

}  // namespace spikefront::io::internal
