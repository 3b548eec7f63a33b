#include "tuning/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <locale>
#include <optional>
#include <random>
#include <sstream>
#include <thread>

#include "spikefront/core/error.hpp"
#include "spikefront/tuning.hpp"

namespace spikefront {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view first_line = "spikefront tuning cache, format 1\n";
constexpr std::size_t max_operation_length = 15;
constexpr std::size_t max_device_length = 160;
constexpr std::size_t max_file_bytes = max_cache_entries * 320;

constexpr std::array<std::string_view, 2> type_names{"float", "double"};
constexpr std::array<std::string_view, 2> layout_names{"channel_major", "time_major"};

int bits_for(std::int64_t size) {
  const auto limited = std::clamp<std::int64_t>(size, 1, std::int64_t{1} << 62);
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(limited - 1)));
}

/// The word's place among `names`. Any other word fails the stream.
int read_name(std::istream& line, const auto& names) {
  std::string word;
  line >> word;
  const auto found = std::find(names.begin(), names.end(), word);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  line.setstate(std::ios::failbit);
  return 0;
}

/// Any name is sound, so that the choices of a release with more operations are kept.
std::string read_operation(std::istream& line) {
  std::string word;
  line >> word;
  const auto is_allowed = [](char letter) {
    return letter == '_' || (letter >= 'a' && letter <= 'z');
  };
  if (word.size() > max_operation_length || !std::ranges::all_of(word, is_allowed)) {
    line.setstate(std::ios::failbit);
  }
  return word;
}

int read_power_of_two(std::istream& line) {
  std::int64_t size = 0;
  line >> size;
  if (size != std::int64_t{1} << bits_for(size)) line.setstate(std::ios::failbit);
  return bits_for(size);
}

std::optional<CacheEntries::value_type> parse_entry(const std::string& text) {
  std::istringstream line(text);
  line.imbue(std::locale::classic());
  CacheKey key{};
  Variant variant;
  line >> key.kernel_version;
  key.size.operation = read_operation(line);
  key.size.value_bytes = read_name(line, type_names) == 0 ? 4 : 8;
  key.size.layout = static_cast<Layout>(read_name(line, layout_names));
  key.size.channel_bits = read_power_of_two(line);
  key.size.sample_bits = read_power_of_two(line);
  int algorithm = 0;  // The format has this column, but no algorithm is tuned.
  line >> algorithm >> variant.threads >> variant.work >> variant.tile >> std::ws;
  std::getline(line, key.device);
  if (!line || key.device != as_device_key(key.device)) return std::nullopt;
  return CacheEntries::value_type{key, variant};
}

/// Keeps other writers out. Where the file system has no locks, or a holder hangs, it gives up and
/// lets the write go ahead: the worst that can follow is a lost choice.
class WriterLock {
 public:
  explicit WriterLock(const fs::path& file)
      : descriptor_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 5s;
    while (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 &&
           errno == EWOULDBLOCK && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
  }
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

 private:
  int descriptor_;
};

bool replace_file(const fs::path& file, const std::string& contents) {
  // Machines that share a home folder can have the same process ids, so the name is random.
  const fs::path draft = text("{}.{:08x}", file.string(), std::random_device{}());
  std::ofstream stream(draft, std::ios::binary);
  stream << contents;
  stream.close();
  std::error_code error;
  if (stream) fs::rename(draft, file, error);
  if (stream && !error) return true;
  fs::remove(draft, error);
  return false;
}

fs::path from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path cache_folder(const TuningOptions& options) {
  if (!options.cache_folder.empty()) return options.cache_folder;
  if (fs::path own = from_environment("SPIKEFRONT_CACHE"); !own.empty()) return own;
  // The XDG rules say to ignore a relative path.
  if (const fs::path xdg = from_environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "spikefront";
  }
  const fs::path home = from_environment("HOME");
  return home.is_absolute() ? home / ".cache" / "spikefront" : fs::path();
}

}  // namespace

SizeClass class_of(const Problem& problem) {
  return {std::string(problem.table->operation), problem.value_bytes, problem.layout,
          bits_for(problem.channels), bits_for(problem.samples)};
}

std::string as_device_key(std::string_view name) {
  std::string key;
  for (const char letter : name.substr(0, max_device_length)) {
    if (letter > ' ' && letter <= '~') {
      key += letter;
    } else if (!key.empty() && key.back() != ' ') {
      key += ' ';
    }
  }
  if (key.ends_with(' ')) key.pop_back();
  return key.empty() ? "unknown" : key;
}

CacheEntries parse_cache(std::string_view contents) {
  CacheEntries entries;
  if (!contents.starts_with(first_line)) return entries;
  std::istringstream lines{std::string(contents)};
  // A last line without its end may have been cut short.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    if (entries.size() == max_cache_entries) break;
    if (const auto entry = parse_entry(line)) entries.insert(*entry);
  }
  return entries;
}

std::string format_cache(const CacheEntries& entries) {
  constexpr const char* row = "{:<9} {:<9} {:<6} {:<13} {:>8} {:>10} {:>9} {:>7} {:>5} {:>5} {}\n";
  std::string contents(first_line);
  contents += text(row, "# kernels", "operation", "type", "layout", "channels", "samples",
                   "algorithm", "threads", "work", "tile", "device");
  for (const auto& [key, variant] : entries) {
    const SizeClass& size = key.size;
    contents +=
        text(row, key.kernel_version, size.operation, type_names[size.value_bytes == 4 ? 0 : 1],
             layout_names[static_cast<std::size_t>(size.layout)],
             std::int64_t{1} << size.channel_bits, std::int64_t{1} << size.sample_bits, 0,
             variant.threads, variant.work, variant.tile, key.device);
  }
  return contents;
}

CacheEntries read_cache(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(file, error);  // Fails for a pipe, which would hang.
  if (error || bytes > max_file_bytes) return {};
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return parse_cache(contents.str());
}

bool update_cache(const fs::path& file, const CacheEntries& fresh) {
  if (file.empty()) return false;
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  const WriterLock lock(file.string() + ".lock");
  CacheEntries entries = read_cache(file);
  for (const auto& entry : fresh) entries.erase(entry.first);
  // Entries sort by kernel version first, so a full cache forgets the oldest kernels.
  while (!entries.empty() && entries.size() + fresh.size() > max_cache_entries) {
    entries.erase(entries.begin());
  }
  entries.insert(fresh.begin(), fresh.end());
  return replace_file(file, format_cache(entries));
}

}  // namespace detail

std::filesystem::path tuning_cache_file(const TuningOptions& options) {
  const std::filesystem::path folder = detail::cache_folder(options);
  return folder.empty() ? folder : folder / "tuning-1.txt";
}

}  // namespace spikefront
