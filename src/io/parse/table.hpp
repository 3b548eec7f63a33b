#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"

// Tables of numbers as people and spreadsheets save them.
namespace spikefront::io::internal {

struct Row {
  int line;                         ///< Counts from 1.
  std::vector<std::string> fields;  ///< Trimmed and unquoted, without empty ones at the end.
  bool is_comment;                  ///< It began with # or %, which is left off.
};

struct Table {
  std::vector<Row> rows;  ///< Without blank rows and blank columns.
  char delimiter;
};

/// Splits at whichever of comma, semicolon, tab, bar and blanks yields the most numbers. A table
/// of words cannot tell that way, so the first that sets the name of a `known_column` apart wins.
Table parse_table(std::string_view text, const fs::path& file, std::string_view known_column = {});

/// What stands above the data of a table.
struct Heading {
  std::vector<Row> titles;
  std::optional<Row> header;
};

/// How a kind of table tells its rows apart.
struct RowKinds {
  bool (*is_unit)(std::string_view word);  ///< Some programs give the units a row of their own.
  bool (*is_data)(const Row& row);
  /// Given the row below it, and the first row of data.
  std::function<bool(const Row& row, const Row& below, const Row& data)> is_header;
};

/// Leaves only what follows the header in `rows`, less comments. The header is the last above the
/// first row of data. Without one, all above that row are titles, and without data all rows.
Heading take_heading(std::vector<Row>& rows, const RowKinds& kinds);

/// For a table that has no header, and should have one of these `names`.
void refuse_pandas_header(const std::vector<Row>& rows, std::string_view names,
                          const fs::path& file);

/// The fields, with blanks between.
std::string text_of(const Row& row);

/// Throws if the field is missing.
const std::string& text_in(const Row& row, std::size_t field, const fs::path& file);

/// Throws unless the field holds a finite number with that decimal mark.
double number_in(const Row& row, std::size_t field, char decimal_mark, const fs::path& file);

/// Whether the text starts with what programs write for no value, such as NaN or #DIV/0!.
bool is_missing_value(std::string_view text);

/// Whether a field is a number with a decimal point, or with a decimal comma.
bool is_number(std::string_view field);

/// Reads a number with the given decimal mark. The other mark may group thousands.
std::optional<double> parse_decimal(std::string_view field, char decimal_mark);

/// The one decimal mark that suits the given fields of all rows. Throws if it is ambiguous.
char find_decimal_mark(const Table& table, const std::vector<std::size_t>& fields,
                       const fs::path& file);

}  // namespace spikefront::io::internal
