#pragma once

#include <cmath>
#include <spikefront/io/probe.hpp>

#include "scratch.hpp"

namespace spikefront::fuzz {

/// A probe is either refused, or gives each neural column a place. Returns whether it was read.
inline bool check_probe(const std::filesystem::path& file) {
  constexpr int columns = 8;
  io::Probe probe;
  try {
    probe = io::read_probe(file, columns);
  } catch (const io::FileError&) {
    return false;
  }
  check(probe.columns.size() == columns, "every column is described");
  for (const io::Column& column : probe.columns) {
    check(column.position.has_value() == (column.kind == io::Kind::neural),
          "neural columns, and no others, have positions");
    const auto [x, y, z] = column.position.value_or(io::Position{});
    check(std::isfinite(x + y + z) && column.shank >= 0, "sites are real places");
  }
  return true;
}

}  // namespace spikefront::fuzz
