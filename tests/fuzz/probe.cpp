// An input is a table or JSON. MATLAB files are parsed by matio, not here.

#include <cmath>
#include <spikefront/io/probe.hpp>

#include "scratch.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  constexpr int columns = 8;
  if (input.find("MATLAB") != std::string_view::npos) return false;
  try {
    const io::Probe probe = io::read_probe(write_scratch("probe", input), columns);
    check(probe.columns.size() == columns, "every column is described");
    for (const io::Column& column : probe.columns) {
      check(column.position.has_value() == (column.kind == io::Kind::neural),
            "neural columns, and no others, have positions");
      const auto [x, y, z] = column.position.value_or(io::Position{});
      check(std::isfinite(x + y + z) && column.shank >= 0, "sites are real places");
    }
  } catch (const io::FileError&) {
    return false;
  }
  return true;
}
