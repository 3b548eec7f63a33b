#pragma once

#include <filesystem>
#include <vector>

#include "run/result/notes.hpp"
#include "run/result/run_record.hpp"
#include "run/result/template_files.hpp"

namespace spikefront::run {

/// What the result folder of a range says of itself. Whatever is wrong with it throws an
/// `io::FileError` that names the file.
struct RangeResult {
  explicit RangeResult(const std::filesystem::path& folder);

  std::filesystem::path folder;
  StoredJson record;
  std::vector<std::string> files;
  SampleRange range;
  /// Release 1.0 kept none. For its results they have only the recording's shape and the warnings.
  MergeNotes notes;

  bool is_of_first_release() const { return !record.has("channel_verdicts"); }
  bool is_of_detect() const { return record["command"].text() == "detect"; }
  bool is_of_match() const { return record["command"].text() == "match"; }
  bool has(std::string_view name) const { return std::ranges::count(files, name) > 0; }
  std::int64_t count(const std::string& name) const {
    return record["counts"][name].integer(0, largest_count);
  }
  UnitTemplates templates() const;

  /// Refuses a result that is not of the same command, input and settings as `other`.
  void check_matches(const RangeResult& other) const;
};

struct RangeFolder {
  std::filesystem::path path;
  SampleRange range;
  std::optional<Split> split;
};

/// In the order of their ranges. Refuses folders that do not make up one run, with every sample
/// once.
std::vector<RangeFolder> in_order(const std::vector<std::filesystem::path>& folders,
                                  const Observer& observer);

}  // namespace spikefront::run
