#pragma once

// Small helpers for the files of a result.

#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>

#include "io/base/file.hpp"

namespace spikefront::run {

using io::internal::fail;
using io::internal::File;

/// "FILE: cannot ACTION: what the system says about `code`".
inline io::FileError cannot(std::string_view action, const std::filesystem::path& file, int code) {
  return {file, fmt::format("cannot {}: {}", action, std::generic_category().message(code))};
}

/// Also true of a link that leads nowhere.
inline bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

inline void write_text(const std::filesystem::path& file, std::string_view text) {
  File output(file, File::Mode::create);
  output.write(0, std::as_bytes(std::span(text)));
  output.close();
}

}  // namespace spikefront::run
