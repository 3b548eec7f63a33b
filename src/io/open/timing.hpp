#pragma once

#include <cstdint>
#include <optional>
#include <spikefront/io/recording.hpp>
#include <string>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// Where a file lies on the sample counter of its acquisition.
struct Timing {
  std::string counter;  ///< Files whose counters have different names cannot be compared.
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::optional<double> wall_seconds{};  ///< When it began, by the computer's clock.
};

/// Each reads the metadata beside the part's binary, if there is any, and may throw `FileError`.
std::optional<Timing> spikeglx_timing(const Part& part);
std::optional<Timing> openephys_timing(const Part& part);

/// The samples that went unrecorded between two files, if their metadata tells.
std::optional<std::int64_t> missing_between(const Part& before, const Part& after, double rate);

/// The path that tells a part from the others: from the folder that holds them all.
std::string part_name(const Recording& joined, const fs::path& file);

/// Adds one warning if the parts are known or likely not to follow on from each other.
void warn_of_missing_time(Recording& joined);

bool is_warning_of_missing_time(const std::string& warning);

}  // namespace spikefront::io::internal
