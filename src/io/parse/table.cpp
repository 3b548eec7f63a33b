#include "io/parse/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <spikefront/io/column.hpp>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr std::size_t most_lines = 2 * std::size_t{max_channels};

struct Line {
  int number;
  std::string text;
};

/// Undoes what word processors and web pages do to blanks, minus signs and quotes.
std::string plain(std::string_view text) {
  static constexpr std::array<std::array<std::string_view, 2>, 7> replacements{{
      {"\u00A0", " "},
      {"\u202F", " "},
      {"\u2212", "-"},
      {"\u201C", "\""},
      {"\u201D", "\""},
      {"\u200B", ""},
      {"\uFEFF", ""},
  }};
  std::string result(text);
  for (const auto& [from, to] : replacements) {
    for (auto at = result.find(from); at != std::string::npos; at = result.find(from, at)) {
      result.replace(at, from.size(), to);
    }
  }
  return result;
}

std::vector<Line> split_lines(std::string_view text, const fs::path& file) {
  if (text.find('\0') != std::string_view::npos) {
    fail(file, "is not a text file; save it as CSV, in UTF-8");
  }
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    if (line.size() > longest_line) {
      fail(file,
           "line {} is longer than {} bytes; a row holds the few values of one site or interval",
           number, longest_line);
    }
    if (!trim(line).empty()) lines.push_back({number, plain(line)});
    if (lines.size() > most_lines) fail(file, "has more than {} lines, the limit", most_lines);
  }
  return lines;
}

Row split_row(const Line& line, char delimiter) {
  std::string_view text = line.text;
  const bool is_comment = trim(text).find_first_of("#%") == 0 && !is_missing_value(trim(text));
  if (is_comment) text = trim(text).substr(1);
  std::vector<std::string> fields(1);
  bool in_quotes = false;
  for (const char c : text) {
    if (c == '"') {
      in_quotes = !in_quotes;
    } else if (!in_quotes && c == '#' && delimiter == ' ' && fields.size() > 1) {
      break;
    } else if (!in_quotes && (c == delimiter || (delimiter == ' ' && c == '\t'))) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  for (std::string& field : fields) field = std::string(trim(field));
  if (delimiter == ' ') std::erase(fields, "");
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  fields.shrink_to_fit();
  return {line.number, std::move(fields), is_comment};
}

/// How well a delimiter suits: first by the rows that have two numbers, then by numbers over words.
std::pair<int, int> score(const std::vector<Line>& lines, char delimiter) {
  constexpr std::size_t enough_lines = 2000;
  std::pair<int, int> result;
  for (std::size_t i = 0; i < std::min(lines.size(), enough_lines); ++i) {
    const Row row = split_row(lines[i], delimiter);
    if (row.is_comment) continue;
    const auto numbers = static_cast<int>(std::ranges::count_if(row.fields, is_number));
    result.first += numbers >= 2 ? 1 : 0;
    result.second += 2 * numbers - static_cast<int>(row.fields.size());
  }
  return result;
}

/// Whether `mark` stands between groups of three digits, as in -1,234,567.
bool groups_thousands(std::string_view whole, char mark) {
  if (whole.find_first_of("+-") == 0) whole.remove_prefix(1);
  if (whole.size() < 5 || whole.size() % 4 == 0 || whole.starts_with('0')) return false;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const bool fits =
        (whole.size() - i) % 4 == 0 ? whole[i] == mark : contains(digits, {&whole[i], 1});
    if (!fits) return false;
  }
  return true;
}

void drop_empty_columns(std::vector<Row>& rows) {
  std::vector<bool> used;
  for (const Row& row : rows) {
    used.resize(std::max(used.size(), row.fields.size()));
    for (std::size_t field = 0; field < row.fields.size(); ++field) {
      if (!row.fields[field].empty()) used[field] = true;
    }
  }
  for (Row& row : rows) {
    std::vector<std::string> kept;
    for (std::size_t field = 0; field < row.fields.size(); ++field) {
      if (used[field]) kept.push_back(std::move(row.fields[field]));
    }
    row.fields = std::move(kept);
  }
}

/// Appends the units to the names above them.
void merge_units_row(std::vector<Row>& rows, bool (*is_unit)(std::string_view)) {
  const auto holds_unit = [&](const std::string& field) {
    const auto words = split(field, "()[]");
    return words.size() == 1 && is_unit(words[0]);
  };
  const auto units = std::ranges::find_if(rows, [&](const Row& row) {
    return std::ranges::count_if(row.fields, holds_unit) >= 2 &&
           std::ranges::none_of(row.fields, is_number);
  });
  if (units == rows.begin() || units == rows.end()) return;
  auto& names = units[-1].fields;
  for (std::size_t i = 0; i < std::min(names.size(), units->fields.size()); ++i) {
    names[i] += " " + units->fields[i];
  }
  rows.erase(units);
}

}  // namespace

Table parse_table(std::string_view text, const fs::path& file, std::string_view known_column) {
  require_room_to_parse(file, text, count_separators(text, ",;|\t \n"));
  const std::vector<Line> lines = split_lines(text, file);
  constexpr std::string_view delimiters = ",;\t| ";
  const auto sets_apart = [&](char delimiter) {
    return !known_column.empty() && std::ranges::any_of(lines, [&](const Line& line) {
      return std::ranges::count(split_row(line, delimiter).fields, known_column, lowercase) > 0;
    });
  };
  const auto* const known = std::ranges::find_if(delimiters, sets_apart);
  Table table{.delimiter =
                  known != delimiters.end()
                      ? *known
                      : std::ranges::max(delimiters, {}, [&](char c) { return score(lines, c); })};
  for (const Line& line : lines) {
    Row row = split_row(line, table.delimiter);
    if (!row.fields.empty()) table.rows.push_back(std::move(row));
  }
  drop_empty_columns(table.rows);
  return table;
}

Heading take_heading(std::vector<Row>& rows, const RowKinds& kinds) {
  merge_units_row(rows, kinds.is_unit);
  const auto data = std::ranges::find_if(rows, kinds.is_data);
  if (rows.empty()) return {};
  // Under a header, rows may hold text too, and so not look like data.
  auto below = data == rows.end() ? data - 1 : data;
  const Row& example = *below;
  while (below != rows.begin() && !kinds.is_header(below[-1], *below, example)) --below;
  const bool has_header = below != rows.begin();
  Heading heading{{rows.begin(), has_header ? below - 1 : data}};
  if (has_header) heading.header = below[-1];
  rows.erase(rows.begin(), has_header ? below : data);
  std::erase_if(rows, [](const Row& row) { return row.is_comment; });
  return heading;
}

void refuse_pandas_header(const std::vector<Row>& rows, std::string_view names,
                          const fs::path& file) {
  if (rows.size() < 2 || rows[0].fields != std::vector<std::string>{"0", "1"}) return;
  fail(file,
       "line {0}, 0 and 1, may be a header as pandas writes one. If so, change it to {1}; if "
       "not, put {1} above it",
       rows[0].line, names);
}

std::string text_of(const Row& row) { return fmt::to_string(fmt::join(row.fields, " ")); }

const std::string& text_in(const Row& row, std::size_t field, const fs::path& file) {
  if (field < row.fields.size() && !row.fields[field].empty()) return row.fields[field];
  fail(file, "line {}: value {} is missing", row.line, field + 1);
}

double number_in(const Row& row, std::size_t field, char decimal_mark, const fs::path& file) {
  const std::string& text = text_in(row, field, file);
  if (const auto value = parse_decimal(text, decimal_mark)) return *value;
  fail(file, "line {}: {} is not a finite number{}", row.line, excerpt(text),
       is_number(text) ? " with the decimal mark of the lines above" : "");
}

bool is_missing_value(std::string_view text) {
  const std::string word = lowercase(text.substr(0, text.find_first_of(",;| \t")));
  const bool is_spreadsheet_error =
      word.starts_with('#') && (word.ends_with('!') || word == "#name?" || word == "#n/a");
  return is_spreadsheet_error || word == "nan" || word == "na" || word == "n/a";
}

bool is_number(std::string_view field) {
  return parse_decimal(field, '.') || parse_decimal(field, ',');
}

std::optional<double> parse_decimal(std::string_view field, char decimal_mark) {
  const char grouping_mark = decimal_mark == '.' ? ',' : '.';
  std::string text(field);
  if (text.find(grouping_mark) != std::string::npos) {
    const std::string_view whole = field.substr(0, field.find(decimal_mark));
    if (field.rfind(grouping_mark) > whole.size() || !groups_thousands(whole, grouping_mark)) {
      return std::nullopt;
    }
    std::erase(text, grouping_mark);
  }
  std::ranges::replace(text, ',', '.');
  return parse_number(text);
}

char find_decimal_mark(const Table& table, const std::vector<std::size_t>& fields,
                       const fs::path& file) {
  const Row* ambiguous_row = nullptr;
  std::string_view ambiguous;
  for (const Row& row : table.rows) {
    for (const std::size_t field : fields) {
      if (field >= row.fields.size()) continue;
      const std::string& text = row.fields[field];
      const auto with_point = parse_decimal(text, '.');
      const auto with_comma = parse_decimal(text, ',');
      if (with_point.has_value() != with_comma.has_value()) return with_point ? '.' : ',';
      // 1.234 is in doubt only between semicolons, which are the sign of decimal commas.
      if (with_point != with_comma && ambiguous_row == nullptr &&
          (contains(text, ",") || table.delimiter == ';')) {
        ambiguous_row = &row;
        ambiguous = text;
      }
    }
  }
  if (ambiguous_row != nullptr) {
    fail(file,
         "line {}: {} is ambiguous, since it could be {} or {}; save the numbers without "
         "thousands separators, or with another number of decimals",
         ambiguous_row->line, excerpt(ambiguous), *parse_decimal(ambiguous, '.'),
         *parse_decimal(ambiguous, ','));
  }
  return '.';
}

}  // namespace spikefront::io::internal
