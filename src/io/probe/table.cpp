#include <algorithm>
#include <map>
#include <numeric>

#include "io/probe/formats.hpp"
#include "io/table.hpp"
#include "io/text.hpp"

namespace spikefront::io::internal {
namespace {

struct Axis {
  std::size_t field;
  double micrometres = 1;  ///< Per unit of the file.
};

/// Which field of a row holds what.
struct Layout {
  std::optional<Axis> x;
  std::optional<Axis> y;
  std::optional<Axis> z;
  std::optional<std::size_t> shank;
  std::optional<std::size_t> channel;
  std::size_t fields = 0;
};

/// With blanks for a delimiter, "x (um) y (um)" has come apart into four fields.
std::vector<std::string> rejoin_units(const std::vector<std::string>& fields) {
  std::vector<std::string> names;
  for (const std::string& field : fields) {
    if (!names.empty() && field.find_first_of("([") == 0) {
      names.back() += field;
    } else {
      names.push_back(field);
    }
  }
  return names;
}

/// Understands names like "x", "X (mm)", "pos_x", "xcoords", "shank_id" and "Channel".
Layout read_header(const Row& row) {
  const auto names = rejoin_units(row.fields);
  Layout layout{.fields = names.size()};
  for (std::size_t field = 0; field < names.size(); ++field) {
    const std::string name = lowercase(names[field]);
    const auto words = split(name, " _-./()[]'");
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    const auto is_axis = [&](const std::string& axis) {
      return has(axis) || has(axis + "c") || has(axis + "pos") || has(axis + "coord") ||
             has(axis + "coords") || has(axis + "position");
    };
    const Axis axis{field, has("mm") ? 1e3 : has("m") ? 1e6 : 1};
    if (is_axis("x")) {
      layout.x = layout.x.value_or(axis);
    } else if (is_axis("y")) {
      layout.y = layout.y.value_or(axis);
    } else if (is_axis("z")) {
      layout.z = layout.z.value_or(axis);
    } else if (name.starts_with("shank") || name == "kcoords") {
      layout.shank = field;
    } else if (has("channel") || has("column") || has("chan") || has("ch") || has("chanmap")) {
      layout.channel = field;
    }
  }
  return layout;
}

bool is_all_numbers(const Row& row) {
  return !row.is_comment && row.fields.size() >= 2 && std::ranges::all_of(row.fields, is_number);
}

/// Some programs give the units a row of their own, under the names.
void merge_units_row(std::vector<Row>& rows) {
  const auto is_unit = [](const std::string& field) {
    const std::string text = lowercase(field);
    const auto words = split(text, "()[]");
    return words.size() == 1 &&
           contains(" um µm μm micron microns mm m ", fmt::format(" {} ", words[0]));
  };
  const auto units = std::ranges::find_if(rows, [&](const Row& row) {
    return std::ranges::count_if(row.fields, is_unit) >= 2 &&
           std::ranges::none_of(row.fields, is_number);
  });
  if (units == rows.begin() || units == rows.end()) return;
  auto& names = units[-1].fields;
  for (std::size_t i = 0; i < std::min(names.size(), units->fields.size()); ++i) {
    names[i] += " " + units->fields[i];
  }
  rows.erase(units);
}

/// Drops titles, comments and the header from `rows`, and says what the rest hold.
Layout take_header(std::vector<Row>& rows, const fs::path& file, int columns) {
  merge_units_row(rows);
  auto first = std::ranges::find_if(rows, is_all_numbers);
  std::optional<Layout> named;
  for (auto row = first; row != rows.begin() && !named; --row) {
    const Layout layout = read_header(row[-1]);
    // Prose such as "x and y in microns" is no header for rows of another length.
    if (!layout.x || !layout.y || row == rows.end()) continue;
    if (row->fields.size() > layout.fields || row->fields.size() <= layout.y->field) continue;
    named = layout;
    first = row;
  }
  const std::optional<Row> above = first == rows.begin() ? std::nullopt : std::optional(first[-1]);
  rows.erase(rows.begin(), first);
  std::erase_if(rows, [](const Row& row) { return row.is_comment; });
  if (rows.empty()) fail(file, "has no row with two numbers, the x and y of a column");
  if (named) return *named;

  // A first row with a slip in it must not pass for a title: that would shift every site.
  if (above && !above->is_comment && above->fields.size() <= 2 && std::ssize(rows) < columns &&
      (std::ranges::any_of(above->fields, is_number) || is_missing_value(above->fields[0]))) {
    fail(file, "line {} is neither a header nor two numbers; correct it, or start it with #",
         above->line);
  }
  if (rows[0].fields.size() != 2) {
    fail(file,
         "line {} has {} values, so it is ambiguous which are x and y; add a header such as "
         "x,y,shank, and if commas are decimal marks, separate the values with ;",
         rows[0].line, rows[0].fields.size());
  }
  return {.x = Axis{0}, .y = Axis{1}, .fields = 2};
}

class RowReader {
 public:
  RowReader(const Table& table, const Layout& layout, const fs::path& file)
      : layout_(layout), file_(file) {
    std::vector<std::size_t> coordinates{layout.x->field, layout.y->field};
    if (layout.z) coordinates.push_back(layout.z->field);
    decimal_mark_ = find_decimal_mark(table, coordinates, file);
  }

  Contact contact(const Row& row) {
    if (row.fields.size() > layout_.fields) {
      fail(file_, "line {} has {} values, where {} were expected", row.line, row.fields.size(),
           layout_.fields);
    }
    const auto coordinate = [&](const std::optional<Axis>& axis) {
      return axis ? axis->micrometres * number(row, axis->field) : 0;
    };
    return {
        .position = Position{coordinate(layout_.x), coordinate(layout_.y), coordinate(layout_.z)},
        .shank = layout_.shank ? shank(text(row, *layout_.shank)) : 0};
  }

  /// A channel number must not contradict the rule that rows are in the order of the columns.
  void check_order(const Row& before, const Row& row) const {
    if (!layout_.channel) return;
    const auto previous = channel(text(before, *layout_.channel));
    const auto current = channel(text(row, *layout_.channel));
    if (previous && current && *current - 1 != *previous) {
      fail(file_,
           "line {}: channel {} follows channel {}, but rows stand for the columns in "
           "order; sort the rows, or give the wiring in a JSON probe",
           row.line, *current, *previous);
    }
  }

 private:
  const std::string& text(const Row& row, std::size_t field) const {
    if (field >= row.fields.size() || row.fields[field].empty()) {
      fail(file_, "line {}: value {} is missing", row.line, field + 1);
    }
    return row.fields[field];
  }

  double number(const Row& row, std::size_t field) const {
    const auto value = parse_decimal(text(row, field), decimal_mark_);
    if (!value) {
      fail(file_, "line {}: {} is not a number{}", row.line, excerpt(row.fields[field]),
           is_number(row.fields[field]) ? " with the decimal mark of the lines above" : "");
    }
    return *value;
  }

  /// From "7", "7.0" or "CH7".
  static std::optional<double> channel(const std::string& label) {
    if (const auto value = parse_decimal(label, contains(label, ",") ? ',' : '.')) return value;
    return trailing_number(label);
  }

  /// Shanks with names for labels are numbered as they appear, after any with numbers.
  double shank(const std::string& label) {
    if (const auto value = parse_decimal(label, decimal_mark_)) return *value;
    return named_shanks_.try_emplace(label, 1e9 + static_cast<double>(named_shanks_.size()))
        .first->second;
  }

  const Layout& layout_;
  const fs::path& file_;
  char decimal_mark_;
  std::map<std::string, double> named_shanks_;
};

/// pandas writes the header "0,1" for a table whose columns have no names.
bool may_start_with_pandas_header(const std::vector<Row>& rows) {
  return rows.size() > 1 && rows[0].line == 1 &&
         rows[0].fields == std::vector<std::string>{"0", "1"} && rows[1].fields.back() != "2" &&
         rows[1].fields.back() != "1";
}

}  // namespace

ContactList parse_probe_table(std::string_view text, const fs::path& file, int columns) {
  Table table = parse_table(text, file);
  const Layout layout = take_header(table.rows, file, columns);
  const std::vector<Row>& rows = table.rows;

  ContactList list;
  RowReader reader(table, layout, file);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    list.contacts.push_back(reader.contact(rows[i]));
    list.contacts.back().channel = static_cast<double>(i);
    if (i > 0) reader.check_order(rows[i - 1], rows[i]);
  }

  if (std::ssize(rows) > columns) {
    fail(file,
         "has {} rows of positions, but the recording has {} columns; check the probe and "
         "--columns",
         rows.size(), columns);
  }
  if (std::ssize(rows) < columns) {
    std::vector<int> rest(columns - rows.size());
    std::iota(rest.begin(), rest.end(), static_cast<int>(rows.size()));
    list.warnings.push_back(
        fmt::format("{} has {} rows for {} columns, which leaves {} out of the neural channels",
                    file.string(), rows.size(), columns, name_columns(rest)));
  }
  if (may_start_with_pandas_header(rows)) {
    list.warnings.push_back(fmt::format(
        "{}: its first line, 0 and 1, is read as a position; if it is a header, change it to x,y",
        file.string()));
  }
  return list;
}

}  // namespace spikefront::io::internal
