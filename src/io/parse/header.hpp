#pragma once

#include "io/parse/table.hpp"

namespace spikefront::io::internal {

/// A column whose name holds a word. "laserStartMs" has "laser" before "start", and "ms" after it.
struct NamedColumn {
  std::size_t field;
  std::string before{};
  std::string after{};
  bool is_exact = false;  ///< The rest of its name is only qualifiers, such as a unit.
};

struct Header {
  explicit Header(const Row& row);

  /// The column that is named exactly by the earliest of the `wanted` words, which blanks separate.
  /// If there is none, all whose names merely hold one.
  std::vector<NamedColumn> find(std::string_view wanted,
                                bool (*is_qualifier)(std::string_view)) const;

  /// What `find` gave, which is refused if it is more than one.
  std::optional<NamedColumn> only(const std::vector<NamedColumn>& found, std::string_view name,
                                  const fs::path& file) const;

  int line;
  std::vector<std::string> names;
};

}  // namespace spikefront::io::internal
