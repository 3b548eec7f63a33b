#include "io/open/timing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace spikefront::io::internal {
namespace {

constexpr std::string_view missing_time_opening = "the joined files do not follow on: ";

std::optional<Timing> timing_of(const Part& part) {
  if (part.header_bytes != 0) return std::nullopt;
  try {
    const auto timing = spikeglx_timing(part);
    return timing ? timing : openephys_timing(part);
  } catch (const FileError&) {
    return std::nullopt;  // The samples themselves can still be joined.
  }
}

/// A run that is stopped and started again under its old name counts from 0 again.
bool was_restarted(const Timing& before, const Timing& after, double rate) {
  if (!before.wall_seconds || !after.wall_seconds) return false;
  const double passed = *after.wall_seconds - *before.wall_seconds;
  const double counted = static_cast<double>(after.start - before.start) / rate;
  return passed != 0 && std::abs(passed - counted) > 10 + 1e-3 * std::abs(passed);
}

/// The joins of one sort.
struct JoinTally {
  int count = 0;
  double samples = 0;
  fs::path first{};

  void add(const Part& part) {
    if (count++ == 0) first = part.file;
    samples += std::abs(static_cast<double>(part.missing.value_or(0)));
  }

  std::string amount(const Recording& joined) const {
    return fmt::format("{:.0f} samples ({:.6g} s)", samples, samples / joined.sample_rate);
  }

  std::string place(const Recording& joined) const {
    return fmt::format("{}before {}", count > 1 ? fmt::format("at {} joins, first ", count) : "",
                       part_name(joined, first));
  }
};

}  // namespace

std::optional<std::int64_t> missing_between(const Part& before, const Part& after, double rate) {
  const auto first = timing_of(before);
  const auto second = timing_of(after);
  if (!first || !second || first->counter != second->counter || first->start == second->start ||
      was_restarted(*first, *second, rate)) {
    return std::nullopt;
  }
  return second->start - first->stop;
}

std::string part_name(const Recording& joined, const fs::path& file) {
  const auto holds = [](const fs::path& folder, const fs::path& path) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
  };
  fs::path folder = file.parent_path();
  for (const Part& part : joined.parts) {
    while (folder.has_relative_path() && !holds(folder, part.file)) folder = folder.parent_path();
  }
  return (folder.has_relative_path() ? file.lexically_relative(folder) : file).string();
}

void warn_of_missing_time(Recording& joined) {
  JoinTally lost;
  JoinTally repeated;
  JoinTally reversed;
  JoinTally untold;
  for (std::size_t i = 1; i < joined.parts.size(); ++i) {
    const Part& part = joined.parts[i];
    if (!part.missing) {
      // Raw files never tell, and are as likely to be the pieces of one.
      if (joined.format != Format::raw) untold.add(part);
    } else if (*part.missing != 0) {
      const bool starts_earlier = *part.missing < -joined.parts[i - 1].samples;
      (*part.missing > 0 ? lost : starts_earlier ? reversed : repeated).add(part);
    }
  }
  std::vector<std::string> facts;
  if (reversed.count > 0) {
    facts.push_back(fmt::format("the order given goes back in time {}", reversed.place(joined)));
  }
  if (lost.count > 0) {
    facts.push_back(fmt::format("{} are missing {}", lost.amount(joined), lost.place(joined)));
  }
  if (repeated.count > 0) {
    facts.push_back(fmt::format("{} overlap, and so count twice, {}", repeated.amount(joined),
                                repeated.place(joined)));
  }
  if (untold.count > 0) {
    facts.push_back(fmt::format("an unknown time is missing {}", untold.place(joined)));
  }
  if (facts.empty()) return;
  joined.warnings.push_back(
      fmt::format("{}{}. Results count the stored samples, so use each part's start to align them "
                  "with other streams",
                  missing_time_opening, fmt::join(facts, "; ")));
}

bool is_warning_of_missing_time(const std::string& warning) {
  return warning.starts_with(missing_time_opening);
}

}  // namespace spikefront::io::internal
