#pragma once

#include <cstdint>
#include <spikefront/io/recording.hpp>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

inline constexpr std::size_t most_gaps = 1000;

/// The list of sample numbers beside a binary, which GUI 0.5 calls timestamps.
std::optional<fs::path> find_sample_numbers(const fs::path& binary);

/// Sets the sample numbers that Open Ephys stored in `file` against a recording of `data_bytes`.
/// Lists the gaps, and warns of them and of a count that fits another number of columns.
void check_sample_numbers(const fs::path& file, std::int64_t data_bytes, Recording& recording);

}  // namespace spikefront::io::internal
