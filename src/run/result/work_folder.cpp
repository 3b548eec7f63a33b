#include "run/result/work_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include "io/base/text.hpp"
#include "run/base/files.hpp"
#include "run/base/result_files.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view prefix = ".spikefront-partial-";
constexpr std::string_view fresh = "new";        // The files that have yet to be moved into place.
constexpr std::string_view earlier = "earlier";  // The files that were moved out of their way.
constexpr std::string_view placing = "placing";  // An empty file for each that is to be moved in.

constexpr auto heartbeat_period = 5s;
constexpr auto longest_silence = 2min;

/// The start of the names of this machine's work folders. Process ids mean something only within
/// one boot and one namespace.
std::string local_prefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat processes{};
  stat("/proc/self/ns/pid", &processes);
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{:x}-", prefix,
                     std::hash<std::string>{}(host.data() + boot) ^ processes.st_ino);
}

bool has_ended(pid_t process) {
  if (kill(process, 0) != 0 && errno == ESRCH) return true;
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status);
  return status.substr(status.rfind(')') + 1).starts_with(" Z");
}

/// `now` is by the file system's clock, which need not be this machine's.
bool is_abandoned(const fs::path& work, bool locked, fs::file_time_type now) {
  const std::string name = work.filename().string();
  if (const std::string local = local_prefix(); name.starts_with(local)) {
    const auto process = io::internal::parse_integer(
        std::string_view(name).substr(local.size(), name.rfind('-') - local.size()));
    if (process > 0 && process <= INT32_MAX && has_ended(static_cast<pid_t>(*process))) return true;
  }
  // The folders of release 1.0 name no process, and have no heartbeat.
  if (name.find('-', prefix.size()) == name.npos && locked) return true;
  std::error_code vanished;
  const fs::file_time_type last_beat = fs::last_write_time(work, vanished);
  return vanished || now - last_beat > longest_silence;
}

/// Whoever may write to the parent may then clear up the new folder.
void open_like_parent(const fs::path& folder) {
  std::error_code ignored;  // Not every file system has permissions.
  const fs::perms parent = fs::status(folder.parent_path(), ignored).permissions();
  fs::permissions(folder, parent | fs::perms::owner_all, ignored);
}

void make_folders(const fs::path& folder) {
  if (is_present(folder)) return;
  make_folders(folder.parent_path());
  if (mkdir(folder.c_str(), 0777) != 0) throw cannot("create it", folder, errno);
  open_like_parent(folder);
}

void move_file(const fs::path& from, const fs::path& to) {
  make_folders(to.parent_path());
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw cannot("move it to " + to.string(), from, error.value());
}

/// The files of a result that lie in `folder`, with the record of a run last.
std::vector<std::string> results_in(const fs::path& folder) {
  std::vector<std::string> names = files_of_shanks_in(folder);
  const auto look_for = [&](std::string_view name) {
    if (fs::exists(fs::symlink_status(folder / name))) names.emplace_back(name);
  };
  for (const ResultFile& file : result_files) look_for(file.name);
  look_for(record_name);
  return names;
}

/// Takes the steps of a replacement back in reverse, so that it too can be killed at any of them.
void undo_replacement(const fs::path& work) {
  const fs::path output = work.parent_path();
  if (results_in(work / fresh).empty()) return;
  // The record leaves first and comes last. If one is in place, so is a whole result.
  if (is_present(work / fresh / record_name) && is_present(output / record_name)) return;
  for (const std::string& name : results_in(work / placing)) {
    if (!is_present(work / fresh / name) && is_present(output / name)) {
      move_file(output / name, work / fresh / name);
    }
  }
  for (const std::string& name : results_in(work / earlier)) {
    move_file(work / earlier / name, output / name);
  }
}

void clear(const fs::path& work) {
  undo_replacement(work);
  fs::remove_all(work / placing);
  fs::remove_all(work / earlier);
  fs::remove_all(work);
}

fs::path make_work_folder(const fs::path& output) {
  std::string name = output / fmt::format("{}{}-XXXXXX", local_prefix(), getpid());
  if (mkdtemp(name.data()) == nullptr) throw cannot("write into it", output, errno);
  open_like_parent(name);
  return name;
}

void beat(const std::stop_token& stop, const fs::path& work) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(lock, stop, heartbeat_period, [&] { return stop.stop_requested(); })) {
    utimensat(AT_FDCWD, work.c_str(), nullptr, 0);
  }
}

}  // namespace

WorkFolder::WorkFolder(const fs::path& output)
    : path_(make_work_folder(output)), heartbeat_(beat, path_) {}

WorkFolder::~WorkFolder() {
  try {
    clear(path_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run clears up.
  }
}

void WorkFolder::clear_others(bool locked, const Warner& warn) const {
  const fs::file_time_type now = fs::last_write_time(path_);
  for (const auto& entry : fs::directory_iterator(path_.parent_path())) {
    const std::string name = entry.path().filename().string();
    const bool is_work = name.starts_with(prefix) && fs::is_directory(entry.symlink_status());
    if (!is_work || name == path_.filename()) continue;
    if (!is_abandoned(entry, locked, now)) {
      throw io::FileError(
          path_.parent_path(),
          fmt::format("another run is writing here, in {}: wait for it, or give another {}. If it "
                      "was killed on another machine, try again in {} minutes",
                      name, "output"_option, longest_silence.count()));
    }
    try {
      clear(entry);
    } catch (const std::runtime_error& error) {
      warn(fmt::format("{} is left from a killed run, and its owner has to remove it: {}",
                       entry.path().string(), error.what()));
    }
  }
}

fs::path WorkFolder::place_for(std::string_view name) const {
  if (!is_present(path_)) throw io::FileError(path_, "was removed while the run was writing there");
  fs::path file = path_ / fresh / name;
  make_folders(file.parent_path());
  return file;
}

void WorkFolder::replace(const std::vector<std::string>& replaced,
                         const std::vector<std::string>& written) const {
  const fs::path output = path_.parent_path();
  for (const std::string& name : written) {
    make_folders((path_ / placing / name).parent_path());
    write_text(path_ / placing / name, "");
  }
  for (const std::string& name : replaced) move_file(output / name, path_ / earlier / name);
  for (const std::string& name : written) move_file(path_ / fresh / name, output / name);
}

}  // namespace spikefront::run
