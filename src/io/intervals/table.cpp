#include "io/parse/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/base/text.hpp"
#include "io/intervals/formats.hpp"

namespace spikefront::io::internal {
namespace {

constexpr std::string_view start_words = "start starts starttime tstart onset onsets begin from on";
constexpr std::string_view stop_words =
    "stop stops stoptime tstop end ends endtime tend offset offsets to off";

struct TimeUnit {
  std::string_view names;
  double seconds;  ///< 0 for samples.
};

constexpr auto time_units = std::to_array<TimeUnit>({
    {"s sec secs second seconds", 1},
    {"ms msec millisecond milliseconds", 1e-3},
    {"us µs μs usec microsecond microseconds", 1e-6},
    {"min mins minute minutes", 60},
    {"sample samples frame frames index idx", 0},
});

const TimeUnit* unit_in(std::string_view text) {
  for (const TimeUnit& unit : time_units) {
    if (!first_word(text, unit.names).empty()) return &unit;
  }
  return nullptr;
}

struct TimeField {
  std::size_t field;
  const TimeUnit* unit = nullptr;  ///< If the header names one.
};

/// Which field of a row holds what.
struct Layout {
  TimeField start{0};
  TimeField end{1};
  bool ends_by_duration = false;
  std::optional<std::size_t> fields{};  ///< How many the header names, if there is one.
};

/// Understands names like "start", "Stop (ms)", "onset_s", "end_time" and "duration".
std::optional<Layout> layout_in(const Row& row) {
  const auto names = rejoin_units(row.fields);
  const auto find = [&](std::string_view words) -> std::optional<TimeField> {
    for (std::size_t field = 0; field < names.size(); ++field) {
      if (!first_word(names[field], words).empty()) return TimeField{field, unit_in(names[field])};
    }
    return std::nullopt;
  };
  auto start = find(start_words);
  const auto stop = find(stop_words);
  auto end = stop ? stop : find("duration durations dur length width");
  if (!start && !stop) start = find("time times t");
  if (!start || !end || start->field == end->field) return std::nullopt;
  // A unit beside one of two times is that of both. A duration often has a smaller one of its own.
  if (stop && start->unit == nullptr) start->unit = end->unit;
  if (end->unit == nullptr) end->unit = start->unit;
  return Layout{*start, *end, !stop, names.size()};
}

bool has_two_numbers(const Row& row) {
  return !row.is_comment && std::ranges::count_if(row.fields, is_number) >= 2;
}

/// A first row with a slip in it must not pass for a title: its interval would be lost.
bool may_be_data(const Row& row) {
  return !row.is_comment && row.fields.size() <= 2 &&
         std::ranges::any_of(row.fields, [](const std::string& field) {
           return is_missing_value(field) || field.find_first_of("+-.0123456789") == 0;
         });
}

/// Drops titles, comments and the header from `rows`, and says what the rest hold.
Layout take_header(std::vector<Row>& rows, const fs::path& file, std::vector<std::string>& doubts) {
  const auto is_unit = [](std::string_view word) {
    return split(word, word_separators).size() == 1 && unit_in(word) != nullptr;
  };
  const auto is_header = [&](const Row& row, const Row& /*below*/, const Row& data) {
    if (std::ranges::count(row.fields, "peak_index") > 0) {
      fail(file, "is an events.csv, which counts samples; give the events.npy beside it");
    }
    // Prose such as "start and stop of each pulse" is no header for rows of two.
    const auto layout = layout_in(row);
    return layout && has_two_numbers(data) &&
           std::max(layout->start.field, layout->end.field) < data.fields.size();
  };
  auto [titles, header] = take_heading(rows, {is_unit, has_two_numbers, is_header});
  if (rows.empty()) {
    // A header with nothing under it is what a script writes for a session with no pulses.
    for (const Row& row : titles) {
      const std::string text = text_of(row);
      if (row.is_comment ||
          (!first_word(text, start_words).empty() && text.find_first_of(digits) == text.npos))
        continue;
      fail(file,
           "has no row with two numbers, the start and stop of an interval in seconds, but {} on "
           "line {}",
           excerpt(text), row.line);
    }
    return {};
  }
  const std::optional<Layout> named = header ? layout_in(*header) : std::nullopt;
  for (; !named && !titles.empty() && may_be_data(titles.back()); titles.pop_back()) {
    rows.insert(rows.begin(), titles.back());
  }

  const bool states_unit = named && named->start.unit != nullptr;
  for (auto row = titles.begin(); row != titles.end() && !states_unit; ++row) {
    const TimeUnit* unit = unit_in(text_of(*row));
    if (unit == nullptr || unit->seconds == 1) continue;
    doubts.push_back(fmt::format(
        "line {0} speaks of {1}, but the times are read as seconds; to settle it, name their unit "
        "in a header: start (s),stop (s) or start ({1}),stop ({1})",
        row->line, split(unit->names, " ")[0]));
    break;
  }
  if (!named && rows.size() > 1 && rows[0].fields == std::vector<std::string>{"0", "1"} &&
      contains(rows[1].fields[0], ".")) {
    doubts.emplace_back(
        "its first row, 0 and 1, is read as an interval; if it is a header, as "
        "pandas writes one, change it to start,stop");
  }
  return named.value_or(Layout{});
}

struct Times {
  int line;
  double start;  ///< In seconds, as is `stop`.
  double stop;
};

Times read_row(const Row& row, const Layout& layout, char decimal_mark, double rate,
               const fs::path& file) {
  // With no header, words may follow the two times, as in a list of labels.
  if (layout.fields ? row.fields.size() > *layout.fields
                    : std::ranges::count_if(row.fields, is_number) > 2) {
    fail(file,
         "line {} has {} values, so it is ambiguous which are start and stop; name each in a "
         "header, and if commas are decimal marks, separate the values with ;",
         row.line, row.fields.size());
  }
  const auto seconds = [&](const TimeField& time) {
    const double value = number_in(row, time.field, decimal_mark, file);
    if (time.unit == nullptr) return value;
    return time.unit->seconds == 0 ? value / rate : value * time.unit->seconds;
  };
  const double start = seconds(layout.start);
  const double stop = seconds(layout.end) + (layout.ends_by_duration ? start : 0);
  if (!std::isfinite(start) || !std::isfinite(stop)) fail(file, "line {} is too large", row.line);
  if (stop < start) {
    fail(file, "line {} stops at {:g} s, before it starts at {:g} s{}", row.line, stop, start,
         layout.fields ? "" : "; if that is a duration, add the header start,duration");
  }
  return {row.line, start, stop};
}

/// Tells of rows that lie outside the recording, which is what times in ms or samples do.
void check_extent(const std::vector<Times>& rows, const Recording& recording, const fs::path& file,
                  std::vector<std::string>& doubts) {
  constexpr double margin_seconds = 1;
  const double length = static_cast<double>(recording.samples) / recording.sample_rate;
  const auto is_outside = [&](const Times& row) { return row.start >= length || row.stop < 0; };
  const auto overshoots = [&](const Times& row) {
    return is_outside(row) || row.stop > length + margin_seconds || row.start < -margin_seconds;
  };
  const auto first = std::ranges::find_if(rows, overshoots);
  if (first == rows.end()) return;
  const std::string problem = fmt::format(
      "line {} runs from {:g} to {:g} s, but the recording from 0 to {:g} s{}. Times are seconds "
      "from the start of the file, unless a header says start (ms) or start (samples)",
      first->line, first->start, first->stop, length,
      rows.size() == 1 ? ""
                       : fmt::format(", and {} of the {} rows do not fit in it",
                                     std::ranges::count_if(rows, overshoots), rows.size()));
  if (std::ranges::all_of(rows, is_outside)) throw FileError(file, problem);
  doubts.push_back(problem);
}

}  // namespace

std::vector<SampleRange> read_interval_table(const fs::path& file, const Recording& recording,
                                             std::vector<std::string>& doubts) {
  Table table = parse_table(read_metadata_text(file), file);
  const Layout layout = take_header(table.rows, file, doubts);
  const char decimal_mark = find_decimal_mark(table, {layout.start.field, layout.end.field}, file);
  std::vector<Times> rows;
  rows.reserve(table.rows.size());
  for (const Row& row : table.rows) {
    rows.push_back(read_row(row, layout, decimal_mark, recording.sample_rate, file));
  }
  check_extent(rows, recording, file, doubts);
  const auto empty = std::ranges::find_if(rows, [](const Times& t) { return t.start == t.stop; });
  if (empty != rows.end()) {
    doubts.push_back(
        fmt::format("line {} stops as it starts, so it excludes nothing", empty->line));
  }
  if (recording.format == Format::raw && recording.first_sample != 0) {
    doubts.push_back(fmt::format(
        "its times are counted from the start of this file, which is {:g} s into the acquisition",
        static_cast<double>(recording.first_sample) / recording.sample_rate));
  }

  const auto within = [&](double sample) {
    return static_cast<std::int64_t>(
        std::clamp(sample, 0.0, static_cast<double>(recording.samples)));
  };
  std::vector<SampleRange> intervals;
  for (const Times& row : rows) {
    if (row.start == row.stop) continue;
    const double start = std::round(row.start * recording.sample_rate);
    const double stop = std::max(std::round(row.stop * recording.sample_rate), start + 1);
    intervals.push_back({within(start), within(stop)});
  }
  return intervals;
}

}  // namespace spikefront::io::internal
