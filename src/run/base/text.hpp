#pragma once

// Numbers as people read them.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// "1,234,567"
std::string with_commas(std::int64_t number);
/// "1 spike", "1,200 spikes"
std::string counted(std::int64_t number, std::string_view noun);
/// "0.25 s", "3 min 20 s", "1 h 05 min"
std::string readable_time(double seconds);
/// "512 bytes", "1.5 GiB"
std::string readable_size(double bytes);
/// "36 ms", or as `readable_time` from a second on.
std::string brief_time(double seconds);
/// "12%", "0.35%", "under 0.01%"
std::string percentage(double share);
/// "a, b and c"
std::string listed(std::vector<std::string> items);
/// "column 3 is", "columns 3,17 are"
std::string columns_are(const std::vector<std::int32_t>& columns);
/// "filtered", "phase-shifted"
std::string_view participle_of(io::Step step);

}  // namespace spikefront::run
