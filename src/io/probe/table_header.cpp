#include "io/probe/table_header.hpp"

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
    const auto has = [&](std::string_view words) { return !first_word(name, words).empty(); };
    const auto is_axis = [&](char axis) {
      return has(fmt::format("{0} {0}c {0}pos {0}coord {0}coords {0}position", axis));
    };
    TableAxis axis{field, std::nullopt};
    for (const std::string_view word : split(name, word_separators)) {
      if (!axis.micrometres) axis.micrometres = micrometres_per(word);
    }
    if (is_axis('x')) {
      layout.x = layout.x.value_or(axis);
      layout.in_pixels = has("px pixel pixels");
    } else if (is_axis('y')) {
      layout.y = layout.y.value_or(axis);
    } else if (is_axis('z')) {
      layout.z = layout.z.value_or(axis);
    } else if (name.starts_with("shank") || name == "kcoords") {
      layout.shank = field;
    } else if ((has("connected") && !has("not to")) || has("isconnected") || name == "good") {
      layout.connected = field;
    } else if (name == "unit" || name == "units" || name == "si_units") {
      layout.unit = field;
    } else if (has("channel column chan ch chanmap")) {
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
  const std::string text = lowercase(text_of(title));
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
  const auto is_unit = [](std::string_view word) { return micrometres_per(word).has_value(); };
  // Prose such as "x and y in microns" is no header for rows of another length.
  const auto is_header = [](const Row& row, const Row& below, const Row& /*data*/) {
    const TableLayout layout = read_header(row);
    return layout.x && layout.y && below.fields.size() <= layout.fields &&
           below.fields.size() > layout.y->field;
  };
  auto [titles, header] = take_heading(rows, {is_unit, is_all_numbers, is_header});
  if (rows.empty()) fail(file, "has no row with two numbers, the x and y of a column");
  TableLayout layout = header ? read_header(*header)
                              : TableLayout{.x = TableAxis{0}, .y = TableAxis{1}, .fields = 2};
  // In a header, a unit beside another name, as in "x,y,depth (mm)", is that column's own.
  if (header && layout.fields > rows[0].fields.size()) titles.push_back(*header);
  share_unit(layout);
  for (const Row& title : titles) {
    if (layout.unit_in_title.empty() && !layout.x->micrometres && !layout.unit)
      layout.unit_in_title = unit_in(title);
  }
  if (header) return layout;

  // A first row with a slip in it must not pass for a title: that would shift every site.
  const Row* const above = titles.empty() ? nullptr : &titles.back();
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
  return layout;
}

}  // namespace spikefront::io::internal
