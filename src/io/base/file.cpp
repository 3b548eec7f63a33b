#include "io/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "io/base/text.hpp"
#include "support/limits.hpp"

namespace spikefront::io::internal {
namespace {

static_assert(sizeof(off_t) == 8, "recordings need 64-bit file offsets");

/// For bytes that start with a byte-order mark.
std::string utf16_to_utf8(std::string_view bytes, const fs::path& file) {
  constexpr const char* problem = "is not valid UTF-16 text; save it as UTF-8";
  if (bytes.size() % 2 != 0) fail(file, problem);
  const std::size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  require_memory(file, 5 * static_cast<double>(bytes.size()));
  std::u16string units;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + high]) << 8 |
                                   static_cast<unsigned char>(bytes[at + 1 - high]));
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    fail(file, problem);
  }
}

}  // namespace

File::File(fs::path path, Mode mode) : path_(std::move(path)) {
  std::error_code ignored;
  if (mode == Mode::read && fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
    fail(path_, "is not a regular file");
  }
  const int flags = mode == Mode::read ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_to(mode == Mode::read ? "open" : "create");
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::int64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_to("measure");
  return status.st_size;
}

void File::read(std::int64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const auto done = ::pread(descriptor_, out.data(), out.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_to("read");
    if (done == 0) {
      fail(path_, "shrank while it was being read: it now has {} bytes, where {} were needed",
           size(), offset + std::ssize(out));
    }
    offset += done;
    out = out.subspan(done);
  }
}

std::string File::read_string(std::int64_t offset, std::int64_t bytes) const {
  std::string text(bytes, '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void File::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto done = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) fail_to("write");
    offset += done;
    bytes = bytes.subspan(done);
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to("write");
}

void File::fail_to(std::string_view action) const {
  fail(path_, "cannot {} it: {}", action, std::generic_category().message(errno));
}

std::string read_metadata_bytes(const fs::path& file) {
  const File input(file);
  const auto bytes = input.size();
  if (bytes > max_metadata_bytes) {
    fail(file, "has {} bytes, and the limit for metadata and probe files is {} MiB", bytes,
         max_metadata_bytes >> 20);
  }
  require_memory(file, static_cast<double>(bytes));
  return input.read_string(0, bytes);
}

std::string read_metadata_text(const fs::path& file) {
  std::string text = read_metadata_bytes(file);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return utf16_to_utf8(text, file);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void require_memory(const fs::path& file, double bytes) {
  constexpr double mib = 1 << 20;
  if (bytes < mib) return;  // Not worth reading the limits for.
  const double limit = detail::usable_memory();
  if (bytes <= limit) return;
  throw OutOfMemory(
      fmt::format("{}: reading it takes {:.0f} MiB of memory, but this process can have {:.0f} MiB",
                  file.string(), bytes / mib, limit / mib));
}

void require_room_to_parse(const fs::path& file, std::string_view text, std::int64_t values) {
  constexpr double copies_of_text = 6;  // In growing buffers, if it is all one string.
  constexpr double bytes_per_value = 200;
  if (values > max_values) {
    fail(file, "holds {} values, and the limit for metadata and probe files is {}", values,
         max_values);
  }
  require_memory(file, bytes_per_value * static_cast<double>(values) +
                           copies_of_text * static_cast<double>(text.size()));
}

std::optional<fs::path> find_file(const fs::path& wanted) {
  std::error_code error;
  if (fs::is_regular_file(wanted, error)) return wanted;
  const std::string name = lowercase(wanted.filename().string());
  const fs::path folder = wanted.has_parent_path() ? wanted.parent_path() : ".";
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (lowercase(entry.path().filename().string()) == name && entry.is_regular_file(error)) {
      return entry.path();
    }
  }
  return std::nullopt;
}

std::string extension_of(const fs::path& file) { return lowercase(file.extension().string()); }

fs::path absolute_path(const fs::path& path) {
  fs::path result = fs::absolute(path);
  // After a link to a folder, only the file system knows where ".." leads.
  if (std::ranges::find(result, fs::path("..")) != result.end()) {
    std::error_code error;
    const fs::path folder = fs::canonical(result.parent_path(), error);
    if (!error) result = folder / result.filename();
  }
  result = result.lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

}  // namespace spikefront::io::internal
