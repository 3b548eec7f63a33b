#include "io/probe/table_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/base/text.hpp"
#include "io/probe/geometry.hpp"

namespace spikefront::io::internal {
namespace {

/// Understands names like "x", "X (mm)", "pos_x", "xcoords", "shank_id" and "Channel".
TableLayout read_header(const Row& row) {
  const auto names = rejoin_units(row.fields);
  TableLayout layout{.fields = names.size()};
  for (std::size_t field = 0; field < names.size(); ++field) {
    const std::string name = lowercase(names[field]);
    const auto words = split(name, " _-./,:()[]{}<>'");
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    const auto is_axis = [&](const std::string& axis) {
      return has(axis) || has(axis + "c") || has(axis + "pos") || has(axis + "coord") ||
             has(axis + "coords") || has(axis + "position");
    };
    TableAxis axis{field, std::nullopt};
    for (const std::string_view word : words) {
      if (!axis.micrometres) axis.micrometres = micrometres_per(word);
    }
    if (is_axis("x")) {
      layout.x = layout.x.value_or(axis);
      layout.in_pixels = has("px") || has("pixel") || has("pixels");
    } else if (is_axis("y")) {
      layout.y = layout.y.value_or(axis);
    } else if (is_axis("z")) {
      layout.z = layout.z.value_or(axis);
    } else if (name.starts_with("shank") || name == "kcoords") {
      layout.shank = field;
    } else if ((has("connected") && !has("not") && !has("to")) || has("isconnected") ||
               name == "good") {
      layout.connected = field;
    } else if (name == "unit" || name == "units" || name == "si_units") {
      layout.unit = field;
    } else if (has("channel") || has("column") || has("chan") || has("ch") || has("chanmap")) {
      layout.channel = field;
    }
  }
  return layout;
}

bool is_all_numbers(const Row& row) {
  return !row.is_comment && row.fields.size() >= 2 && std::ranges::all_of(row.fields, is_number);
}

/// The unit that a title names as such: "in mm", "units: mm" or "(mm)", but not "5 mm shank".
std::string unit_in(const Row& title) {
  const std::string text = lowercase(fmt::to_string(fmt::join(title.fields, " ")));
  std::string_view previous;
  for (const std::string_view word : split(text, " \t,;:=.()[]_")) {
    const bool is_bracketed = word.data() != text.data() && contains("([_", {word.data() - 1, 1});
    const bool is_announced = previous == "in" || previous == "unit" || previous == "units";
    if ((is_bracketed || is_announced) && micrometres_per(word)) return std::string(word);
    previous = word;
  }
  return "";
}

/// A unit beside one axis, as in "x,y (mm)", is that of all.
void share_unit(TableLayout& layout) {
  const auto stated = layout.x->micrometres ? layout.x->micrometres : layout.y->micrometres;
  for (auto* axis : {&layout.x, &layout.y, &layout.z}) {
    if (*axis && !(*axis)->micrometres) (*axis)->micrometres = stated;
  }
}

}  // namespace

TableLayout take_header(std::vector<Row>& rows, const fs::path& file, int columns) {
  merge_units_row(rows, [](std::string_view word) { return micrometres_per(word).has_value(); });
  auto first = std::ranges::find_if(rows, is_all_numbers);
  std::optional<TableLayout> named;
  for (auto row = first; row != rows.begin() && !named; --row) {
    const TableLayout layout = read_header(row[-1]);
    // Prose such as "x and y in microns" is no header for rows of another length.
    if (!layout.x || !layout.y || row == rows.end()) continue;
    if (row->fields.size() > layout.fields || row->fields.size() <= layout.y->field) continue;
    named = layout;
    first = row;
  }
  const std::optional<Row> above = first == rows.begin() ? std::nullopt : std::optional(first[-1]);
  std::string unit;
  // In a header, a unit beside another name, as in "x,y,depth (mm)", is that column's own.
  const auto titles_end = named && named->fields <= first->fields.size() ? first - 1 : first;
  for (auto row = rows.begin(); row != titles_end && unit.empty(); ++row) unit = unit_in(*row);
  rows.erase(rows.begin(), first);
  std::erase_if(rows, [](const Row& row) { return row.is_comment; });
  if (rows.empty()) fail(file, "has no row with two numbers, the x and y of a column");
  if (named) {
    share_unit(*named);
    if (!named->x->micrometres && !named->unit) named->unit_in_title = unit;
    return *named;
  }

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
  return {.x = TableAxis{0}, .y = TableAxis{1}, .fields = 2, .unit_in_title = unit};
}

}  // namespace spikefront::io::internal
