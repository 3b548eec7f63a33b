#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"

// Python files that hold only data, such as .prb probes and phy's params.py. Nothing is ever run.
namespace spikefront::io::internal {

struct PythonValue {
  enum class Type { none, number, text, list, dictionary };

  Type type = Type::none;
  double number = 0;                 ///< `True` is 1, and `False` is 0.
  std::string text{};                ///< As it stands between the quotes.
  std::vector<PythonValue> items{};  ///< Of a list, a tuple or a range. A dictionary's values.
  std::vector<PythonValue> keys{};   ///< Of a dictionary, one for each item.

  /// The last item under this key, or null.
  const PythonValue* find(std::string_view key) const;
};

struct PythonFile {
  /// What the top-level assignments give. A name that is last assigned by code has no value.
  std::map<std::string, std::optional<PythonValue>> variables;
  /// Where the first statement that is no assignment of data goes wrong, or "" if there is none.
  std::string first_code;
};

/// Data is numbers, strings, `None`, lists, tuples, dictionaries, `range`, earlier variables, sums
/// of lists, and any of these inside `list()` or NumPy's `array()`, `int64()` and the like.
PythonFile parse_python_literals(std::string_view text, const fs::path& file);

/// The one expression that the text holds, or nothing if that is not data.
std::optional<PythonValue> parse_python_value(std::string_view text, const fs::path& file);

}  // namespace spikefront::io::internal
