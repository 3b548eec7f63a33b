#include "cli/program.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

namespace spikefront::test {
namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words{SPIKEFRONT_PROGRAM};
  std::istringstream stream(line);
  for (std::string word; stream >> std::quoted(word, '\'');) words.push_back(word);
  return words;
}

/// The ends to read from and to write to.
std::array<int, 2> open_channel(bool terminal) {
  std::array<int, 2> ends{-1, -1};
  if (!terminal) return pipe2(ends.data(), O_CLOEXEC) == 0 ? ends : std::array{-1, -1};
  ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (ends[0] >= 0 && grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0) {
    ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC);
  }
  return ends;
}

bool read_more(int descriptor, std::string& text) {
  std::array<char, 4096> block{};
  const ssize_t size = read(descriptor, block.data(), block.size());
  if (size > 0) text.append(block.data(), size);
  return size > 0;
}

bool impose(const Conditions& conditions) {
  if (conditions.kill_at_change > 0 || !conditions.locks.empty()) {
    setenv("LD_PRELOAD", SPIKEFRONT_FAULTS, 1);
    setenv("FAULT_KILL_AT_CHANGE", std::to_string(conditions.kill_at_change).c_str(), 1);
    if (!conditions.locks.empty()) setenv("FAULT_LOCKS", conditions.locks.c_str(), 1);
  }
  const rlimit space{conditions.address_space, conditions.address_space};
  if (conditions.address_space != RLIM_INFINITY && setrlimit(RLIMIT_AS, &space) != 0) return false;
  if (conditions.user != 0 && (setgid(conditions.user) != 0 || setuid(conditions.user) != 0))
    return false;
  const rlimit size{conditions.largest_file, conditions.largest_file};
  if (conditions.largest_file != RLIM_INFINITY && setrlimit(RLIMIT_FSIZE, &size) != 0) return false;
  // The child gives up root's right to write anywhere.
  return !conditions.bound_by_permissions || geteuid() != 0 ||
         prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) == 0;
}

}  // namespace

Process::Process(const std::string& line, const Conditions& conditions)
    : out_(memfd_create("output", MFD_CLOEXEC)) {
  std::vector<std::string> words = words_of(line);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  const auto [err_reader, err_writer] = open_channel(conditions.on_terminal);
  err_ = err_reader;
  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot start a process");
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bool redirected = dup2(out_, STDOUT_FILENO) >= 0 && dup2(err_writer, STDERR_FILENO) >= 0;
    if (!redirected || !impose(conditions)) _exit(unsupported);
    std::signal(SIGHUP, SIG_DFL);
    execv(arguments.front(), arguments.data());
    _exit(127);
  }
  close(err_writer);
}

Process::~Process() {
  if (id_ > 0) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

void Process::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

const std::string& Process::read_errors_until(const std::string& text) {
  while (errors_.find(text) == std::string::npos && read_more(err_, errors_)) continue;
  return errors_;
}

Outcome Process::wait() {
  while (read_more(err_, errors_)) continue;
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  Outcome outcome{.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                  .err = errors_,
                  .peak_memory = usage.ru_maxrss * 1024};
  lseek(out_, 0, SEEK_SET);
  while (read_more(out_, outcome.out)) continue;
  return outcome;
}

void ProgramTest::SetUp() {
  std::string name = (fs::temp_directory_path() / "spikefront-test-XXXXXX").string();
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  folder_ = name;
  home_ = fs::current_path();
  fs::current_path(folder_);
  setenv("SPIKEFRONT_CACHE", (folder_ / "cache").c_str(), 1);
}

void ProgramTest::TearDown() {
  if (folder_.empty()) return;
  fs::current_path(home_);
  fs::remove_all(folder_);
}

Outcome run(const std::string& line, const Conditions& conditions) {
  const bool has_device = line.starts_with("detect ") || line.starts_with("templates ") ||
                          line.starts_with("events ") || line.starts_with("preprocess ");
  const bool needs_device = has_device && line.find("--device") == std::string::npos;
  return Process(needs_device ? line + " --device cpu" : line, conditions).wait();
}

Outcome succeed(const std::string& line) {
  Outcome outcome = run(line);
  EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
  return outcome;
}

testing::AssertionResult holds(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in: " << text.substr(0, 2000);
}

testing::AssertionResult fails(const Outcome& outcome, int status, const std::string& message) {
  if (outcome.status == status) return holds(outcome.err, message);
  return testing::AssertionFailure() << "the status is " << outcome.status << ": " << outcome.err;
}

std::string read_file(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& file, const std::string& bytes) {
  fs::create_directories(fs::absolute(file).parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
}

Contents contents_of(const fs::path& folder) {
  Contents contents;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    contents[entry.path().lexically_relative(folder)] =
        entry.is_directory() ? 0 : std::hash<std::string>{}(read_file(entry));
  }
  return contents;
}

Contents results_in(const fs::path& folder) {
  Contents contents = contents_of(folder);
  EXPECT_EQ(contents.erase("run.json"), 1U);
  return contents;
}

Contents sorting_in(const fs::path& folder) {
  Contents contents = results_in(folder);
  contents.erase("report.html");
  return contents;
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& [name, hash] : contents_of(folder)) names.push_back(name);
  return names;
}

std::string json_at(const fs::path& file, const std::string& pointer) {
  const auto value =
      nlohmann::json::parse(read_file(file)).at(nlohmann::json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace spikefront::test
