#pragma once

#include <limits>
#include <optional>
#include <spikefront/io/probe.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// The label of an unconnected site with no shank, which must not shift the numbers of the others.
inline constexpr double no_shank = std::numeric_limits<double>::max();

/// A recording site as a probe file gives it, not yet checked against a recording.
struct Contact {
  std::optional<double> channel;  ///< As written in the file. None if the site is not wired.
  std::optional<Position> position;
  double shank = 0;  ///< Any label. Labels are numbered from 0 in ascending order.
  bool connected = true;
};

struct ContactList {
  std::vector<Contact> contacts;
  int first_channel = 0;  ///< What the format calls column 0.
  std::vector<std::string> warnings;
};

/// Kilosort's parallel arrays. `shanks` and `connected` may be empty, and NaN is no position.
struct KilosortMap {
  std::vector<double> channels;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> shanks;
  std::vector<double> connected;
  int first_channel = 0;
};

ContactList to_contacts(KilosortMap map, const fs::path& file);

ContactList parse_probe_table(std::string_view text, const fs::path& file, int columns);
ContactList parse_probe_json(std::string_view text, const fs::path& file);
ContactList parse_probe_prb(std::string_view text, const fs::path& file);
ContactList read_probe_mat(const fs::path& file);

/// The size of a unit of length in µm, for names like "mm", "µm" and "Millimetres".
std::optional<double> micrometres_per(std::string_view unit);

/// What is wrong with sites that no probe has, as it would follow the name of their source; or "".
std::string impossible_geometry(const std::vector<Column>& columns);

/// Whether `source` is a rule, such as `tetrodes`, rather than a file.
bool is_probe_rule(std::string_view source);

}  // namespace spikefront::io::internal
