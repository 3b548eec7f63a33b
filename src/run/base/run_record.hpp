#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// JSON keeps whole numbers up to here.
inline constexpr std::int64_t largest_count = std::int64_t{1} << 53;

/// Named values in the order in which they were first set. `std::monostate` is JSON's null.
class NamedValues {
 public:
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                             std::vector<int>, std::vector<double>>;

  void set(std::string_view name, Value value);
  void erase(std::string_view name);
  /// Null for a name that is not set.
  Value operator[](std::string_view name) const;

  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<std::pair<std::string, Value>> values_;
};

/// What `run.json` holds.
struct RunRecord {
  std::string command;
  std::string amplitude_unit;
  NamedValues input;
  NamedValues settings;
  NamedValues device;
  NamedValues counts;
  NamedValues drift;  ///< Left out if empty.
  NamedValues timings;
  std::vector<std::string> channel_verdicts;  ///< For each column, if any. Empty ones are null.
  std::vector<io::Gap> gaps;
  std::vector<io::Part> parts;           ///< Left out if empty.
  std::vector<NamedValues> merged_from;  ///< Left out if empty.
  std::vector<std::string> warnings;
  std::vector<std::string> files;
};

std::string to_json(const RunRecord& record);
std::string to_json(const NamedValues::Value& value);

/// The inverse of `to_json`, but for `merged_from`. Throws `io::FileError`.
RunRecord read_record(const std::filesystem::path& file);

/// What an earlier `run.json` says. Only names that this library writes are in it.
struct EarlierRun {
  std::string command;             ///< Empty if it is not known.
  std::vector<std::string> files;  ///< `run.json` first. None if that is missing or is not ours.
};

EarlierRun read_earlier_run(const std::filesystem::path& record_file);

}  // namespace spikefront::run
