#pragma once

#include <spikefront/io/recording.hpp>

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
std::optional<Timing> timing_of(Part part);  ///< By either; it does not throw.

/// The samples that went unrecorded between two files, if their metadata tells.
std::optional<std::int64_t> missing_between(const Part& before, const Part& after, double rate);

/// Leaves the recording with one warning of all its gaps and joins, if it is likely to lack time.
void warn_of_missing_time(Recording& recording);

}  // namespace spikefront::io::internal
