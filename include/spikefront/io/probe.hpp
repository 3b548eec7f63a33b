#pragma once

#include <spikefront/io/column.hpp>
#include <spikefront/io/error.hpp>
#include <string>
#include <vector>

namespace spikefront::io {

/// A probe as wired to a recording.
struct Probe {
  /// One for each column of the recording, with `kind`, `good`, `position` and `shank` set. Columns
  /// that the probe does not list, or lists as unconnected with no position, are `Kind::other`.
  std::vector<Column> columns{};
  std::vector<std::string> warnings{};
};

/// Reads a probe for a recording of `columns` columns. `source` is `tetrodes`, `linear:PITCH_UM`,
/// or the path of a table with a row of `x y` per column, of a probeinterface or Kilosort 4 JSON
/// file, of a Kilosort `.mat` file, or of a `.prb` file that holds only data.
///
/// Throws `FileError` for a probe that names a column twice, or one that the recording lacks. A map
/// that may count from 1 by mistake is refused too, unless `first_is_bad` says that column 0 is no
/// site. Sites that no probe has get a warning here, and a run refuses them.
Probe read_probe(const std::string& source, int columns, bool first_is_bad = false);

/// Whether this build reads `.mat` probes, which needs matio.
bool reads_mat_probes();

}  // namespace spikefront::io
