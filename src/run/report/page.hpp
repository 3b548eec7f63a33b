#pragma once

// The frame of a report, around its figures.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "run/report/checks.hpp"

namespace spikefront::run {

/// What a page can sensibly show of a text of any length, escaped. All of it is in `run.json`.
std::string excerpt(std::string_view text);
/// A value of `run.json`, for people.
std::string as_text(const RunRecord& value);

class Page {
 public:
  /// Opens with the answer, the checks that it rests on, and the warnings. The recording and the
  /// record must outlive it.
  Page(const io::Recording& recording, const RunRecord& record, const Answer& answer,
       const std::vector<Check>& checks, const std::vector<std::string>& warnings);

  /// Adds nothing if there is no figure.
  void add_section(std::string_view title, std::string_view caption, std::string_view figure);
  /// Ends with the settings and the input.
  void write(const std::filesystem::path& file);

 private:
  const io::Recording& recording_;
  const RunRecord& record_;
  std::string html_;
};

}  // namespace spikefront::run
