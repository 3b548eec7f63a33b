#pragma once

// What people read: results on standard output; warnings, errors and progress on standard error.

#include <string>
#include <string_view>

#include "run/base/stopwatch.hpp"
#include "spikefront/run/observer.hpp"

namespace spikefront::cli {

/// Text from a file or a name, with nothing in it that a terminal would obey. Lines stay lines.
std::string printable(std::string_view text);

/// Writes `text` as it is. Throws if it cannot be written.
void print(std::string_view text);

/// A line about the run. Losing it is no failure: the results are in files.
void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(std::string_view text);

/// A bar with the speed and the time left. It appears only on a terminal, once the work has taken
/// long enough to need one, and is wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(bool quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  void show(const run::Progress& progress);
  /// Makes way for a line of text.
  void wipe();

 private:
  bool enabled_;
  bool visible_ = false;
  double drawn_at_ = 0;
  run::Stopwatch stopwatch_;
};

/// From now on SIGINT, SIGTERM and SIGHUP only set a flag, so that a run can unwind. A second
/// SIGINT ends the process at once.
void defer_interrupts();

bool was_interrupted();

}  // namespace spikefront::cli
