#pragma once

// How an archive of mtscomp is known, and found from the files that belong with it.

#include <optional>
#include <string_view>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// By its extension, which is the plain file's with a c in front.
bool is_archive(const fs::path& file);

/// The path less its extension, and less the UUID that IBL's servers put in front of that.
fs::path bare_path(const fs::path& file);

/// The file with this extension and the same bare path. Throws `FileError` if several fit.
std::optional<fs::path> find_companion(const fs::path& file, std::string_view extension);

/// The archive that was made of `binary` if only that is left, and else `binary`.
fs::path binary_or_archive(const fs::path& binary);

}  // namespace spikefront::io::internal
