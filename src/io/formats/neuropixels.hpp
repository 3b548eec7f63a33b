#pragma once

#include <cstdint>
#include <optional>
#include <spikefront/io/column.hpp>
#include <string_view>
#include <vector>

#include "io/formats/multiplexer.hpp"

// What Neuropixels metadata leaves out. The figures are those of version 1.8 of imec's and Bill
// Karsh's table of probe features (github.com/billkarsh/ProbeTable).
namespace spikefront::io::internal {

/// Where a column records from.
struct Electrode {
  Position position;
  int shank = 0;
};

/// How a family of probes amplifies, and how SpikeGLX's readout table says so.
struct Amplifier {
  enum class Gain { per_channel, per_probe, fixed };

  Gain gain;
  int fixed_gain;
  int max_count;               ///< The count at the top of the converter's range.
  double max_volts;            ///< What that count stands for, after the gain.
  int reference_channel = -1;  ///< The one that is wired to reference sites, if any is.

  bool has_lf_band() const { return gain != Gain::fixed; }
};

/// The grid of electrodes, in µm.
struct ElectrodeGrid {
  double even_row_x;  ///< Of the leftmost electrode.
  double odd_row_x;
  double column_pitch;
  double row_pitch;
  int columns;
  int rows;
  double shank_pitch = 0;

  Electrode site(int shank, int column, int row) const;

  /// Electrodes count along the rows from the tip, and go on from one shank to the next.
  Electrode site(int electrode) const;

  int electrodes_per_shank() const { return columns * rows; }

  /// Whether channel `c` can only be electrode `c`, as on the passive Ultra probes.
  bool has_fixed_sites() const { return electrodes_per_shank() == 384; }

  /// Whether the columns' sites could be electrodes of this grid, wherever x and y count from.
  bool holds(const std::vector<Column>& recorded) const;
};

struct NeuropixelsModel {
  Amplifier amplifier;
  ElectrodeGrid grid;

  /// None for the probes of 128 channels, whose order is irregular.
  std::optional<Multiplexer> multiplexer() const;
};

std::optional<NeuropixelsModel> find_neuropixels(std::string_view part_number);

/// By SpikeGLX's probe type. A type fixes the amplifier, but not always the grid.
std::optional<NeuropixelsModel> find_neuropixels_type(std::int64_t type);

}  // namespace spikefront::io::internal
