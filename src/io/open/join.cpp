#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <spikefront/io/recording.hpp>

#include "io/base/text.hpp"
#include "io/formats/openephys/sample_numbers.hpp"
#include "io/open/parts.hpp"
#include "io/open/stream.hpp"
#include "io/open/timing.hpp"

namespace spikefront::io {

using namespace internal;

namespace {

/// What one recording has, and what the first has instead.
struct Difference {
  std::string what;
  std::string instead;
};

/// Metadata states one number to more or fewer digits.
bool nearly_equal(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

std::string gain_text(const Column& column) {
  if (column.unit == Unit::counts && column.gain == 1) return "no gain";
  return fmt::format("a gain of {} {}", column.gain, to_string(column.unit));
}

std::string site_text(const Column& column) {
  if (!column.position) return fmt::format("no position, on shank {}", column.shank);
  const auto [x, y, z] = *column.position;
  return fmt::format("the position ({}, {}{}) on shank {}", x, y,
                     z == 0 ? "" : fmt::format(", {}", z), column.shank);
}

std::string delay_text(const Column& column) {
  return column.delay ? fmt::format("a delay of {:.6g}", *column.delay) : "an unknown delay";
}

std::optional<Difference> column_difference(const Column& column, const Column& first) {
  const auto by = [&](auto text) { return Difference{text(column), text(first)}; };
  if (column.kind != first.kind) {
    return by([](const Column& c) { return fmt::format("the kind {}", to_string(c.kind)); });
  }
  if (column.unit != first.unit || !nearly_equal(column.gain, first.gain)) return by(gain_text);
  if (column.position != first.position || column.shank != first.shank) return by(site_text);
  if (delay_text(column) != delay_text(first)) return by(delay_text);
  // With no positions, only the names can show that other channels were saved.
  if (column.kind == Kind::neural && !column.position && !column.name.empty() &&
      !first.name.empty() && column.name != first.name) {
    return by([](const Column& c) { return "the name " + excerpt(c.name); });
  }
  return std::nullopt;
}

std::string history_text(const Recording& recording) {
  std::string steps;
  for (const Step step : all_steps) {
    if (!recording.has_applied(step)) continue;
    steps += fmt::format("{}{}", steps.empty() ? "the steps " : ", ", to_string(step));
  }
  return (steps.empty() ? "no steps" : steps) + " applied";
}

std::optional<Difference> difference(const Recording& recording, const Recording& first) {
  const auto by = [&](auto text) { return Difference{text(recording), text(first)}; };
  if (recording.column_count() != first.column_count() || recording.dtype != first.dtype) {
    return by([](const Recording& r) {
      return fmt::format("{} columns of {}", r.column_count(), to_string(r.dtype));
    });
  }
  if (!(std::abs(recording.sample_rate - first.sample_rate) <= 1e-3 * first.sample_rate)) {
    return by([](const Recording& r) { return fmt::format("a rate of {} Hz", r.sample_rate); });
  }
  if (recording.lf_band != first.lf_band) {
    return by([](const Recording& r) { return r.lf_band ? "the LF band" : "the band of spikes"; });
  }
  if (history_text(recording) != history_text(first)) return by(history_text);
  for (int c = 0; c < first.column_count(); ++c) {
    if (recording.columns[c] == first.columns[c]) continue;
    if (auto found = column_difference(recording.columns[c], first.columns[c])) {
      found->what += fmt::format(" in column {}", c);
      return found;
    }
  }
  return std::nullopt;
}

void refuse_repeated_files(const std::vector<Part>& parts) {
  std::set<fs::path> seen;
  for (const Part& part : parts) {
    std::error_code error;
    const fs::path real = fs::canonical(part.file, error);
    if (!seen.insert(error ? part.file : real).second) {
      fail(part.file, "would be in the joined recording twice; give each file once");
    }
  }
}

void append_samples(Recording& joined, const Recording& next) {
  std::vector<Part> parts = parts_of(next);
  if (!joined.parts.empty() && joined.format != Format::raw) {
    parts[0].missing = missing_between(joined.parts.back(), parts[0], joined.sample_rate);
  }
  for (Part& part : parts) {
    part.start += joined.samples;
    joined.parts.push_back(std::move(part));
  }
  for (const Gap& gap : next.gaps) {
    if (joined.gaps.size() == most_gaps) break;
    joined.gaps.push_back({gap.sample + joined.samples, gap.missing});
  }
  joined.samples += next.samples;
}

/// A column is good only if it is good throughout, and the lowest rail holds.
void take_the_stricter(Recording& joined, const std::vector<const Recording*>& recordings) {
  std::set<int> sometimes_bad;
  std::set<double> rails;
  for (const Recording* recording : recordings) {
    for (int c = 0; c < joined.column_count(); ++c) {
      if (recording->columns[c].good != recordings[0]->columns[c].good) sometimes_bad.insert(c);
    }
    if (recording->rail) rails.insert(*recording->rail);
    joined.neuropixels = joined.neuropixels || recording->neuropixels;
  }
  for (const int c : sometimes_bad) joined.columns[c].good = false;
  if (!sometimes_bad.empty()) {
    joined.warnings.push_back(
        fmt::format("only some of the joined files mark {} as bad, which now holds for all",
                    name_columns({sometimes_bad.begin(), sometimes_bad.end()})));
  }
  if (!rails.empty()) joined.rail = *rails.begin();
  if (rails.size() > 1) {
    joined.warnings.push_back(
        fmt::format("the joined files have rails from {0} to {1} counts, and {0} holds for all",
                    *rails.begin(), *rails.rbegin()));
  }
}

/// Each warning once. One that only some files have names the first of them.
std::vector<std::string> merged_warnings(const Recording& joined,
                                         const std::vector<Recording>& recordings) {
  constexpr int most_of_some_files = 10;
  std::vector<std::string> in_order;
  std::map<std::string, std::vector<const Recording*>> holders;
  for (const Recording& recording : recordings) {
    std::vector<std::string> own = recording.warnings;
    if (recording.samples == 0) {
      own.push_back(part_name(joined, recording.file) + " holds no samples, and is left out");
    }
    for (const std::string& warning : own) {
      if (is_warning_of_missing_time(warning) || warning.ends_with(joins_nothing)) continue;
      auto& those = holders[warning];
      if (those.empty()) in_order.push_back(warning);
      if (those.empty() || those.back() != &recording) those.push_back(&recording);
    }
  }
  std::vector<std::string> warnings;
  int of_some_files = 0;
  for (const std::string& warning : in_order) {
    const auto& those = holders[warning];
    if (those.size() == recordings.size()) {
      warnings.push_back(warning);
    } else if (++of_some_files <= most_of_some_files) {
      const std::string name = part_name(joined, those[0]->file);
      const std::string others =
          those.size() > 1 ? fmt::format(" and {} more", those.size() - 1) : "";
      const bool is_named = contains(warning, name) || !those[0]->parts.empty();
      warnings.push_back(is_named ? warning : fmt::format("in {}{}: {}", name, others, warning));
    }
  }
  if (of_some_files > most_of_some_files) {
    warnings.push_back(fmt::format("the joined files have {} more warnings; open each to see them",
                                   of_some_files - most_of_some_files));
  }
  return warnings;
}

std::vector<fs::path> merged_metadata_files(const std::vector<Recording>& recordings) {
  std::vector<fs::path> files;
  std::set<fs::path> seen;
  for (const Recording& recording : recordings) {
    std::ranges::copy_if(recording.metadata_files, std::back_inserter(files),
                         [&](const fs::path& file) { return seen.insert(file).second; });
  }
  return files;
}

}  // namespace

std::vector<Part> internal::parts_of(const Recording& recording) {
  const std::vector<Part>& parts = recording.parts;
  if (parts.empty()) return {{recording.file, 0, recording.samples, recording.header_bytes}};
  std::int64_t next = 0;
  for (const Part& part : parts) {
    detail::require(part.start == next && part.samples >= 0 && part.samples <= INT64_MAX - next,
                    "the part {} has {} samples from {}, but those before it end at {}",
                    part.file.string(), part.samples, part.start, next);
    next += part.samples;
  }
  detail::require(next == recording.samples && parts[0].file == recording.file,
                  "a recording's parts must begin with its file, and add up to its {} samples; "
                  "clear `parts` to describe one file",
                  recording.samples);
  return parts;
}

Recording join(const std::vector<Recording>& recordings) {
  detail::require(!recordings.empty(), "there are no recordings to join");
  std::vector<const Recording*> filled;
  for (const Recording& recording : recordings) {
    if (recording.samples > 0) filled.push_back(&recording);
  }
  if (recordings.size() == 1 || filled.empty()) return recordings[0];

  const Recording& first = *filled[0];
  Recording joined = first;
  joined.samples = 0;
  joined.parts.clear();
  joined.gaps.clear();
  for (const Recording* next : filled) {
    if (const auto found = difference(*next, first)) {
      fail(next->file, "has {}, so it cannot be joined to {}, which has {}", found->what,
           first.file.string(), found->instead);
    }
    append_samples(joined, *next);
  }
  refuse_repeated_files(joined.parts);
  joined.metadata_files = merged_metadata_files(recordings);
  joined.warnings = merged_warnings(joined, recordings);
  take_the_stricter(joined, filled);
  warn_of_missing_time(joined);
  if (joined.parts.size() == 1) joined.parts.clear();
  return joined;
}

}  // namespace spikefront::io
