#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <spikefront/io/error.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "support/option_name.hpp"

namespace spikefront::io::internal {

namespace fs = std::filesystem;

/// The limits on metadata and probe files.
inline constexpr std::int64_t max_metadata_bytes = std::int64_t{64} << 20;
inline constexpr std::int64_t max_values = std::int64_t{1} << 21;
inline constexpr int max_nesting = 64;

template <class... Args>
[[noreturn]] void fail(const fs::path& file, fmt::format_string<Args...> problem, Args&&... args) {
  throw FileError(file, fmt::format(problem, std::forward<Args>(args)...));
}

/// An open file. Every failure throws `FileError`.
class File {
 public:
  enum class Mode { read, create };

  explicit File(fs::path path, Mode mode = Mode::read);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const fs::path& path() const { return path_; }
  std::int64_t size() const;

  /// Fills all of `out`. Several threads may read at once.
  void read(std::int64_t offset, std::span<std::byte> out) const;
  std::string read_string(std::int64_t offset, std::int64_t bytes) const;

  /// Several threads may write at once.
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;

  /// Network file systems may report a full disk only here.
  void close();

 private:
  [[noreturn]] void fail_to(std::string_view action) const;

  fs::path path_;
  int descriptor_ = -1;
};

/// The bytes of a metadata or probe file, within the size limit.
std::string read_metadata_bytes(const fs::path& file);

/// A metadata or probe file without its byte-order mark, and in UTF-8 where the mark says UTF-16.
std::string read_metadata_text(const fs::path& file);

/// Throws `OutOfMemory` if reading `file` takes more bytes than the machine has, or than the limits
/// on this process leave.
void require_memory(const fs::path& file, double bytes);

/// Refuses a text of so many values before it is parsed, since a value of two bytes in the file can
/// take a hundred in memory.
void require_room_to_parse(const fs::path& file, std::string_view text, std::int64_t values);

/// The regular file of this name, in upper or lower case.
std::optional<fs::path> find_file(const fs::path& wanted);

/// In lower case, with its dot.
std::string extension_of(const fs::path& file);

/// Absolute and with no trailing slash. Links are kept where possible, since metadata lies beside a
/// link and not beside its target.
fs::path absolute_path(const fs::path& path);

}  // namespace spikefront::io::internal
