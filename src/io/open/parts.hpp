#pragma once

#include <spikefront/io/recording.hpp>
#include <string_view>
#include <vector>

namespace spikefront::io::internal {

/// Follows the name of the option.
inline constexpr std::string_view joins_nothing =
    " joins nothing to a file that is named alone; name its folder, or each of the files";

/// A recording's parts, or its one file as a part. Throws `std::invalid_argument` unless they lie
/// end to end, start with its `file` and add up to its `samples`.
std::vector<Part> parts_of(const Recording& recording);

}  // namespace spikefront::io::internal
