#pragma once

#include <vector>

#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// Where the report draws the neural columns: at their positions if those tell them apart, and
/// else one above the other in the order of the file.
struct Sites {
  struct Site {
    int column;
    int shank;
    double x;
    double y;
  };

  explicit Sites(const io::Recording& recording);

  bool on_probe = true;     ///< Whether `x` and `y` are in µm. If not, `y` is the column.
  bool has_shanks = false;  ///< Whether several are drawn.
  std::vector<Site> all;
  double row_pitch = 1;  ///< The usual step in `y`.
  double bottom = 0;     ///< Half a step below the lowest site.
  double top = 1;
};

}  // namespace spikefront::run
