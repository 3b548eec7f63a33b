#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "run/base/result_files.hpp"
#include "run/result/folder_lock.hpp"
#include "run/result/work_folder.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Names of optional files, or of their folders, such as "motion/".
using OptionalFiles = std::vector<std::string_view>;

/// Any that was left beside new peaks would be taken for theirs.
inline const OptionalFiles about_the_peaks{"peak_locations.npy", "motion/"};

/// The output folder of one run, which gets all of its files or none.
///
/// They are written into a hidden folder inside it, and `commit` moves them into place. Until that
/// has succeeded, an earlier result stays whole. What a killed run leaves, the next one clears up.
class ResultFolder {
 public:
  /// For the files of `command`, with the optional ones in `extras`. Refuses at once if one of
  /// `inputs` would be lost, or without `overwrite` if anything would. Those that are `displaced`
  /// may not stay beside this result, even if it does not write them and no `run.json` lists them.
  ResultFolder(const Output& output, std::string_view command,
               std::vector<std::filesystem::path> inputs, const Warner& warn,
               const OptionalFiles& extras = {}, const OptionalFiles& displaced = {});

  /// The files to be written, in the order in which they are to appear.
  const std::vector<std::string>& names() const { return names_; }
  bool wants(std::string_view name) const;

  /// Takes files that turn out not to be written off `names()`.
  void leave_out(std::string_view prefix);

  /// Puts a file that only the run could name on `names()`, and returns that name.
  std::string add(std::string name);

  /// Where to write the file of that name.
  std::filesystem::path operator/(std::string_view name) const;

  /// For one of the arrays, given the lengths of its axes after the first.
  io::NpyWriter open(std::string_view name, const Lengths& lengths = {}) const;
  template <class Values>
  void write(std::string_view name, const Values& values, const Lengths& lengths = {}) const {
    io::NpyWriter file = open(name, lengths);
    file.append(values);
    file.close();
  }

  /// A place for a file that is no result, and goes when the run ends.
  std::filesystem::path scratch_file() const { return work_.path() / "scratch"; }

  /// Refuses a result that the disk clearly has no room for.
  void require_space(double bytes) const;

  void commit(const Observer& observer);

 private:
  /// The files that this result takes the place of, `run.json` first. Throws if it may not.
  std::vector<std::string> files_to_replace() const;
  [[noreturn]] void refuse_to_replace(const std::vector<std::string>& files,
                                      const std::string& earlier_command) const;

  Output output_;
  std::vector<std::string> names_;
  std::vector<std::string> displaced_;
  std::vector<std::filesystem::path> inputs_;
  FolderLock lock_;
  WorkFolder work_;
};

}  // namespace spikefront::run
