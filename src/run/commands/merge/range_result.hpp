#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "run/base/run_record.hpp"
#include "run/commands/merge/notes.hpp"
#include "run/result/template_files.hpp"

namespace spikefront::run {

/// What the result folder of a range says of itself. Whatever is wrong with it throws an
/// `io::FileError` that names the file.
class RangeResult {
 public:
  explicit RangeResult(const std::filesystem::path& folder);

  std::filesystem::path folder;
  RunRecord record;
  SampleRange range;
  /// Release 1.0 kept none. For its results they have only the recording's shape and the warnings.
  MergeNotes notes;

  bool is_of_first_release() const { return record.channel_verdicts.empty(); }
  bool is_of_detect() const { return record.command == "detect"; }
  bool has(std::string_view name) const;
  /// Refuses a file that the run did not write.
  std::filesystem::path file(std::string_view name) const;

  std::int64_t count(std::string_view name) const;
  std::int64_t setting(std::string_view name, std::int64_t least, std::int64_t most) const;
  UnitTemplates templates() const;

  /// Refuses a result that is not of the same command, input and settings as `other`.
  void check_matches(const RangeResult& other) const;

 private:
  std::int64_t integer(const NamedValues& values, std::string_view name, std::int64_t least,
                       std::int64_t most) const;
  void read_shape_of_recording();
  /// The column of each channel.
  std::vector<std::int32_t> columns() const;
};

}  // namespace spikefront::run
