#include "io/parse/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/base/text.hpp"
#include "io/intervals/formats.hpp"
#include "io/parse/header.hpp"

namespace spikefront::io::internal {
namespace {

constexpr std::string_view start_words = "start onset tstart begin from on";
constexpr std::string_view stop_words = "stop end offset tstop tend to off";

struct TimeUnit {
  std::string_view names;
  double seconds;  ///< 0 for samples.
};

constexpr auto time_units = std::to_array<TimeUnit>({
    {"s sec secs second seconds", 1},
    {"ms msec millisecond milliseconds", 1e-3},
    {"us µs μs usec microsecond microseconds", 1e-6},
    {"ns nsec nanosecond nanoseconds", 1e-9},
    {"min mins minute minutes", 60},
    {"h hr hrs hour hours", 3600},
    {"sample samples frame frames index idx", 0},
});

const TimeUnit* unit_in(std::string_view text) {
  for (const TimeUnit& unit : time_units) {
    if (!first_word(text, unit.names).empty()) return &unit;
  }
  return nullptr;
}

bool is_qualifier(std::string_view word) {
  return unit_in(word) != nullptr || !first_word(word, "t time times timestamp in").empty();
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

struct TimeColumns {
  std::vector<NamedColumn> start;
  std::vector<NamedColumn> end;
  bool ends_by_duration;
};

/// Understands names like "start", "Stop (ms)", "onset_s", "laserOff" and "duration".
TimeColumns time_columns(const Header& header) {
  auto start = header.find(start_words, is_qualifier);
  const auto stop = header.find(stop_words, is_qualifier);
  const auto duration = header.find("duration dur length width", is_qualifier);
  if (start.empty() && stop.empty()) start = header.find("time t", is_qualifier);
  const bool by_duration =
      stop.empty() || (!stop[0].is_exact && !duration.empty() && duration[0].is_exact);
  return {start, by_duration ? duration : stop, by_duration};
}

Layout layout_of(const Header& header, const fs::path& file) {
  const auto time_field = [&](const std::vector<NamedColumn>& found, std::string_view name) {
    const auto [field, before, after, is_exact] = header.only(found, name, file).value();
    const TimeUnit* unit = unit_in(before + after);
    if (unit == nullptr && !std::ranges::all_of(split(after, word_separators), is_qualifier)) {
      fail(file,
           "line {}: the unit of {} is not known; write it as {} (s), or with ms, us, ns, min, h "
           "or samples",
           header.line, excerpt(header.names[field]), name);
    }
    return TimeField{field, unit};
  };
  const auto [starts, ends, by_duration] = time_columns(header);
  TimeField start = time_field(starts, "start");
  TimeField end = time_field(ends, by_duration ? "duration" : "stop");
  // A unit beside one of two times is that of both. A duration often has a smaller one of its own.
  if (!by_duration && start.unit == nullptr) start.unit = end.unit;
  if (end.unit == nullptr) end.unit = start.unit;
  return {start, end, by_duration, header.names.size()};
}

bool has_two_numbers(const Row& row) {
  const auto is_time = [](const std::string& field) {
    return is_number(field) || lowercase(field) == "inf" || lowercase(field) == "-inf";
  };
  return !row.is_comment && std::ranges::count_if(row.fields, is_time) >= 2;
}

/// A first row with a slip in it must not pass for a title: its interval would be lost.
bool may_be_data(const Row& row) {
  return !row.is_comment && row.fields.size() <= 2 &&
         std::ranges::any_of(row.fields, [](const std::string& field) {
           return is_missing_value(field) || field.find_first_of("+-.0123456789") == 0;
         });
}

/// Drops titles, comments and the header from `rows`, and says what the rest hold.
Layout take_header(std::vector<Row>& rows, const fs::path& file) {
  const auto is_unit = [](std::string_view word) {
    return split(word, word_separators).size() == 1 && unit_in(word) != nullptr;
  };
  const auto is_header = [&](const Row& row, const Row& /*below*/, const Row& data) {
    if (std::ranges::count(row.fields, "peak_index") > 0) {
      fail(file, "is an events.csv, which counts samples; give the events.npy beside it");
    }
    // Prose such as "start and stop of each pulse" is no header for rows of two.
    const auto [start, end, by_duration] = time_columns(Header(row));
    return !start.empty() && !end.empty() && start[0].field != end[0].field &&
           has_two_numbers(data) && std::max(start[0].field, end[0].field) < data.fields.size();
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
  const Layout layout = header ? layout_of(Header(*header), file) : Layout{};
  for (; !header && !titles.empty() && may_be_data(titles.back()); titles.pop_back()) {
    rows.insert(rows.begin(), titles.back());
  }
  if (!header) refuse_pandas_header(rows, "start,stop", file);
  for (const Row& row : titles) {
    const TimeUnit* unit = unit_in(text_of(row));
    const bool may_be_header = !header && !row.is_comment &&
                               row.fields.size() == rows[0].fields.size() &&
                               !Header(row).find(start_words, is_qualifier).empty();
    const bool raises_doubt = may_be_header || (unit != nullptr && unit->seconds != 1);
    if (layout.start.unit != nullptr || !raises_doubt) continue;
    fail(file,
         "line {}, {}, leaves the unit of the times in doubt; name it in a header, as in start "
         "(s),stop (s) or start (ms),stop (ms)",
         row.line, excerpt(text_of(row)));
  }
  return layout;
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
    const std::string word = lowercase(text_in(row, time.field, file));
    if (word == "inf" || word == "-inf") return word == "inf" ? HUGE_VAL : -HUGE_VAL;
    const double value = number_in(row, time.field, decimal_mark, file);
    if (time.unit == nullptr) return value;
    return time.unit->seconds == 0 ? value / rate : value * time.unit->seconds;
  };
  const double start = seconds(layout.start);
  const double stop = seconds(layout.end) + (layout.ends_by_duration ? start : 0);
  if (std::isnan(stop)) fail(file, "line {} has no stop", row.line);
  if (stop < start) {
    fail(file, "line {} stops at {:g} s, before it starts at {:g} s{}", row.line, stop, start,
         layout.fields ? "" : "; if that is a duration, add the header start,duration");
  }
  return {row.line, start, stop};
}

/// Times in ms or samples that are read as seconds leave most rows outside the recording.
void check_extent(const std::vector<Times>& rows, bool states_unit, double length,
                  const fs::path& file, std::vector<std::string>& doubts) {
  const auto is_outside = [&](const Times& row) { return row.start >= length || row.stop < 0; };
  const auto overshoots = [&](const Times& row) {
    return is_outside(row) || (std::isfinite(row.stop) && row.stop > length + 1);
  };
  const auto first = std::ranges::find_if(rows, overshoots);
  if (first == rows.end()) return;
  const std::string problem = fmt::format(
      "line {} runs from {:g} to {:g} s, but the recording from 0 to {:g} s, and {} of the {} rows "
      "do not fit in it. Times count from the start of the file, and a header names their unit: "
      "start (s), start (ms) or start (samples)",
      first->line, first->start, first->stop, length, std::ranges::count_if(rows, overshoots),
      rows.size());
  const auto outside = std::ranges::count_if(rows, is_outside);
  if (outside == std::ssize(rows) || (!states_unit && 2 * outside > std::ssize(rows)))
    throw FileError(file, problem);
  doubts.push_back(problem);
}

}  // namespace

std::vector<SampleRange> read_interval_table(const fs::path& file, const Recording& recording,
                                             std::vector<std::string>& doubts) {
  Table table = parse_table(read_metadata_text(file), file);
  const Layout layout = take_header(table.rows, file);
  const char decimal_mark = find_decimal_mark(table, {layout.start.field, layout.end.field}, file);
  std::vector<Times> rows;
  rows.reserve(table.rows.size());
  for (const Row& row : table.rows) {
    rows.push_back(read_row(row, layout, decimal_mark, recording.sample_rate, file));
  }
  check_extent(rows, layout.start.unit != nullptr,
               static_cast<double>(recording.samples) / recording.sample_rate, file, doubts);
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
