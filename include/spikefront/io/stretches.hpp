#pragma once

#include <filesystem>
#include <spikefront/core/traces.hpp>
#include <spikefront/io/error.hpp>
#include <spikefront/io/recording.hpp>
#include <string>
#include <vector>

namespace spikefront::io {

/// Reads intervals of `recording` from a table of `start,stop` in seconds, in any order, or from an
/// `events.npy` of it. They are returned ascending, apart, and clipped to the recording.
///
/// Throws `FileError` for a file that is malformed or cannot be of this recording. What is only
/// suspicious, such as some rows past the end, is added to `warnings`, or thrown if that is null.
std::vector<SampleRange> read_stretches(const std::filesystem::path& file,
                                        const Recording& recording,
                                        std::vector<std::string>* warnings = nullptr);

}  // namespace spikefront::io
