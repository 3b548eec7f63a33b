#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "run/result/folder_lock.hpp"
#include "run/result/work_folder.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

struct OptionalFiles {
  std::vector<std::string_view> names{};  ///< Those that the run writes.
  /// Files or folders that are left as they are, with a warning, if no earlier run wrote them.
  std::vector<std::string_view> unless_users{};
  std::vector<std::string_view> earlier{};  ///< Of an earlier result that has no `run.json`.
};

/// The output folder of one run, which gets all of its files or none.
///
/// They are written into a hidden folder inside it, and `commit` moves them into place. Until that
/// has succeeded, an earlier result stays whole. What a killed run leaves, the next one clears up.
class ResultFolder {
 public:
  /// For the files of `command`, with the optional ones in `extras`. Refuses at once if one of
  /// `inputs` would be lost, or without `overwrite` if anything would.
  ResultFolder(const Output& output, std::string_view command,
               std::vector<std::filesystem::path> inputs, const Warner& warn,
               const OptionalFiles& extras = {});

  /// The files to be written, in the order in which they are to appear.
  const std::vector<std::string>& names() const { return names_; }
  bool wants(std::string_view name) const;

  /// Takes files that turn out not to be written off `names()`.
  void leave_out(std::span<const std::string_view> names);

  /// Where to write the file of that name. One that gives way to the user's goes when the run ends.
  std::filesystem::path operator/(std::string_view name) const;

  /// A place for a file that is no result, and goes when the run ends.
  std::filesystem::path scratch_file() const { return work_.path() / "scratch"; }

  /// Refuses a result that the disk clearly has no room for.
  void require_space(double bytes) const;

  void commit(const Observer& observer);

 private:
  void give_way_to_user(std::string_view entry, const Warner& warn);
  /// The files that this result takes the place of, `run.json` first. Throws if it may not.
  std::vector<std::string> files_to_replace() const;
  [[noreturn]] void refuse_to_replace(const std::vector<std::string>& files,
                                      const std::string& earlier_command) const;

  Output output_;
  std::vector<std::string> names_;
  std::vector<std::string> given_way_;
  std::vector<std::string> unrecorded_;
  std::vector<std::filesystem::path> inputs_;
  FolderLock lock_;
  WorkFolder work_;
};

}  // namespace spikefront::run
