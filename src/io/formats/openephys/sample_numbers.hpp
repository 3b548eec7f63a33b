#pragma once

#include <spikefront/io/recording.hpp>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// The list of sample numbers beside a binary, which GUI 0.5 calls timestamps.
std::optional<fs::path> find_sample_numbers(const fs::path& binary);

/// Sets the sample numbers that Open Ephys stored in `file` against a recording of `data_bytes`.
/// Lists the gaps. Refuses a count that fits another number of columns, unless they are `given`.
void check_sample_numbers(const fs::path& file, std::int64_t data_bytes, bool columns_are_given,
                          Recording& recording);

}  // namespace spikefront::io::internal
