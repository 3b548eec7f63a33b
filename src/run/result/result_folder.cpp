#include "run/result/result_folder.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include "run/base/files.hpp"
#include "run/base/run_record.hpp"
#include "run/base/text.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;

void flush_to_disk(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw cannot("open it", file, errno);
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  const bool unsupported = error == EINVAL || error == ENOSYS;
  if (error != 0 && !unsupported) throw cannot("write it", file, error);
}

std::vector<std::string> files_of(std::string_view command, const Output& output,
                                  const OptionalFiles& extras) {
  require(!output.folder.empty(), "--output is empty, but must name a folder");
  std::vector<std::string> names;
  for (const auto& [name, commands, optional] : result_files) {
    if (std::ranges::count(commands, command) == 0) continue;
    if (optional && std::ranges::count(extras.names, name) == 0) continue;
    if (optional || output.csv || !name.ends_with(".csv")) names.emplace_back(name);
  }
  if (command != "simulate") names.emplace_back(record_name);
  return names;
}

}  // namespace

ResultFolder::ResultFolder(const Output& output, std::string_view command,
                           std::vector<fs::path> inputs, const Warner& warn,
                           const OptionalFiles& extras)
    : output_(output),
      names_(files_of(command, output, extras)),
      unrecorded_(extras.earlier.begin(), extras.earlier.end()),
      inputs_(std::move(inputs)),
      lock_(output.folder),
      work_(output.folder) {
  work_.clear_others(lock_.held(), warn);
  for (const std::string_view entry : extras.unless_users) give_way_to_user(entry, warn);
  files_to_replace();
}

void ResultFolder::give_way_to_user(std::string_view entry, const Warner& warn) {
  const auto is_under_entry = [&](const fs::path& name) { return *name.begin() == entry; };
  const fs::path path = output_.folder / entry;
  const bool holds_nothing = !is_present(path) || (fs::is_directory(path) && fs::is_empty(path));
  if (holds_nothing || std::ranges::none_of(names_, is_under_entry) ||
      std::ranges::any_of(read_earlier_run(output_.folder / record_name).files, is_under_entry)) {
    return;
  }
  std::ranges::copy_if(names_, std::back_inserter(given_way_), is_under_entry);
  std::erase_if(names_, is_under_entry);
  warn(
      fmt::format("{} is not from an earlier run, so it is kept, and may not fit these peaks: pass "
                  "--locate point --overwrite to replace it",
                  path.string()));
}

void ResultFolder::leave_out(std::span<const std::string_view> names) {
  std::erase_if(names_,
                [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
}

bool ResultFolder::wants(std::string_view name) const {
  return std::ranges::count(names_, name) > 0;
}

fs::path ResultFolder::operator/(std::string_view name) const {
  if (std::ranges::count(given_way_, name) > 0) return work_.path() / fs::path(name).filename();
  if (!wants(name)) throw std::logic_error(fmt::format("{} is not a file of this result", name));
  return work_.place_for(name);
}

void ResultFolder::require_space(double bytes) const {
  std::error_code error;
  const fs::space_info disk = fs::space(work_.path(), error);
  const auto available = static_cast<double>(disk.available);
  if (error || disk.capacity == 0 || bytes <= available) return;
  throw io::FileError(output_.folder,
                      fmt::format("no space for the result: it needs {}, and the disk has {} left",
                                  readable_size(bytes), readable_size(available)));
}

std::vector<std::string> ResultFolder::files_to_replace() const {
  const EarlierRun earlier = read_earlier_run(output_.folder / record_name);
  std::vector<std::string> names = earlier.files;
  names.insert(names.end(), names_.begin(), names_.end());
  names.insert(names.end(), unrecorded_.begin(), unrecorded_.end());
  if (wants(record_name)) names.emplace(names.begin(), record_name);

  std::vector<std::string> replaced;
  for (const std::string& name : names) {
    const fs::path file = output_.folder / name;
    const fs::path parent = file.parent_path();
    if (wants(name) && is_present(parent) && !fs::is_directory(parent)) {
      throw io::FileError(
          parent,
          "is a file where a folder of results would go: move it, or give another --output");
    }
    if (!is_present(file) || std::ranges::count(replaced, name) > 0) continue;
    for (const fs::path& input : inputs_) {
      if (std::error_code ignored; fs::equivalent(file, input, ignored)) {
        throw io::FileError(file,
                            "is an input of this run, and would be lost: give another --output");
      }
    }
    if (fs::is_directory(fs::symlink_status(file))) {
      throw io::FileError(file,
                          "is a folder where a result would go: move it, or give another --output");
    }
    replaced.push_back(name);
  }
  if (!replaced.empty() && !output_.overwrite) refuse_to_replace(replaced, earlier.command);
  return replaced;
}

void ResultFolder::refuse_to_replace(const std::vector<std::string>& files,
                                     const std::string& earlier_command) const {
  std::vector<std::string> rewritten;
  std::vector<std::string> removed;
  for (const std::string& name : files) (wants(name) ? rewritten : removed).push_back(name);
  std::vector<std::string> effects;
  if (!rewritten.empty()) effects.push_back(fmt::format("replace {}", fmt::join(rewritten, ", ")));
  if (!removed.empty()) effects.push_back(fmt::format("remove {}", fmt::join(removed, ", ")));
  throw io::FileError(
      output_.folder / files.front(),
      fmt::format("already exists{}. Give another --output, or pass --overwrite, which will {}",
                  earlier_command.empty() ? "" : ", from an earlier `" + earlier_command + "`",
                  fmt::join(effects, ", and ")));
}

void ResultFolder::commit(const Observer& observer) {
  // Asked again, because hours may have passed.
  const std::vector<std::string> replaced = files_to_replace();
  // An earlier result is given up only for one that a power cut cannot take away.
  if (!replaced.empty()) {
    for (const std::string& name : names_) flush_to_disk(*this / name);
  }
  stop_if_cancelled(observer);
  work_.replace(replaced, names_);
  for (const fs::path name : replaced) {
    if (name.has_parent_path()) rmdir((output_.folder / name.parent_path()).c_str());  // If empty.
  }
}

}  // namespace spikefront::run
