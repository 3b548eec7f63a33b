#pragma once

#include "io/parse/table.hpp"

namespace spikefront::io::internal {

struct TableAxis {
  std::size_t field;
  std::optional<double> micrometres;  ///< Per unit of the file, if the header names the unit.
};

/// Which field of a probe table's rows holds what.
struct TableLayout {
  std::optional<TableAxis> x{};
  std::optional<TableAxis> y{};
  std::optional<TableAxis> z{};
  std::optional<std::size_t> shank{};
  std::optional<std::size_t> channel{};
  std::optional<std::size_t> connected{};
  std::optional<std::size_t> unit{};  ///< The unit of that row's position.
  std::size_t fields = 0;
  std::string unit_in_title{};  ///< As in "# positions in mm", or "".
};

/// Drops titles, comments and the header from `rows`, and says what the rest hold.
TableLayout take_header(std::vector<Row>& rows, const fs::path& file, int columns);

}  // namespace spikefront::io::internal
