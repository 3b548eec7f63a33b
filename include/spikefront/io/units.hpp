#pragma once

#include <filesystem>
#include <spikefront/core/units.hpp>
#include <spikefront/io/error.hpp>
#include <string>
#include <string_view>

namespace spikefront::io {

/// The text of a `units.json`, from which the bank comes back exactly. Throws
/// `std::invalid_argument` for a bank that contradicts itself.
std::string to_json(const UnitBank& bank);

/// The inverse of `to_json`, for the text of `json_file`. Throws `FileError` for one that is
/// damaged, or of a later version.
UnitBank units_from_json(std::string_view text, const std::filesystem::path& json_file);

/// Sixteen hexadecimal digits that tell one bank from another, whatever the layout of its file.
std::string digest_of(const UnitBank& bank);

/// Creates the file, or replaces what it holds. Throws `FileError`.
void write_units(const std::filesystem::path& file, const UnitBank& bank);

/// From such a file, or from a result folder that has a `units.json`. Throws `FileError`.
UnitBank read_units(const std::filesystem::path& path);

}  // namespace spikefront::io
