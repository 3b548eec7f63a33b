#pragma once

#include <filesystem>
#include <string_view>

namespace spikefront::fuzz {

/// What each fuzz target defines. It returns whether the input was read in full, rather than
/// refused, and aborts or throws on a fault.
bool accepts(std::string_view input);

/// Writes a file in a temporary folder that lasts as long as the process, and returns its path.
std::filesystem::path write_scratch(const std::filesystem::path& name, std::string_view bytes);

/// Aborts with `promise` unless it holds.
void check(bool holds, const char* promise);

}  // namespace spikefront::fuzz
