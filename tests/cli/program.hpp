#pragma once

// Drives the built program as a user does, in a folder of the test's own.

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace spikefront::test {

namespace fs = std::filesystem;

struct Outcome {
  int status = -1;  ///< The exit status, or 128 plus the signal that ended the program.
  std::string out;
  std::string err;
  std::int64_t peak_memory = 0;  ///< In bytes.
};

/// What the program is up against.
struct Conditions {
  rlim_t largest_file = RLIM_INFINITY;  ///< Past it a write fails, as on a full disk.
  bool bound_by_permissions = false;    ///< Even if the tests run as root.
  bool on_terminal = false;             ///< For standard error.
  rlim_t address_space = RLIM_INFINITY;
  int kill_at_change = 0;  ///< Before that many files are renamed or removed; 0 for never.
  std::string
      locks;       ///< "absent"; "local", where a lock excludes nobody; or empty, for sound ones.
  uid_t user = 0;  ///< Another one to run as, which needs root.
};

/// A running program, which is killed if nobody waits for it.
class Process {
 public:
  /// `line` is split at spaces outside single quotes. No shell is involved.
  explicit Process(const std::string& line, const Conditions& conditions = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  /// Standard error, read until it holds `text` or ends.
  const std::string& read_errors_until(const std::string& text);
  Outcome wait();

  /// The status with which a process ends if it cannot be put under its conditions.
  static constexpr int unsupported = 77;

 private:
  pid_t id_;
  int out_;
  int err_;
  std::string errors_;
};

class ProgramTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

 private:
  fs::path home_;
  fs::path folder_;
};

/// Runs on the CPU, unless the line names a device.
Outcome run(const std::string& line, const Conditions& conditions = {});

/// The same, but fails the test unless the run succeeds.
Outcome succeed(const std::string& line);

testing::AssertionResult holds(const std::string& text, const std::string& part);
testing::AssertionResult fails(const Outcome& outcome, int status, const std::string& message);

std::string read_file(const fs::path& file);
void write_file(const fs::path& file, const std::string& bytes);

/// Everything below a folder, hidden or not: a hash of each file's bytes, and 0 for a folder.
using Contents = std::map<std::string, std::size_t>;
Contents contents_of(const fs::path& folder);
/// The same without `run.json`, which holds the device and timings.
Contents results_in(const fs::path& folder);
/// The same without the report too, which names the command and where its units came from.
Contents sorting_in(const fs::path& folder);
std::vector<std::string> names_in(const fs::path& folder);

/// The value at a JSON pointer such as "/counts/peaks": a string as it is, and else as JSON.
std::string json_at(const fs::path& file, const std::string& pointer);

}  // namespace spikefront::test
