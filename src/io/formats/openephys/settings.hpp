#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/base/file.hpp"
#include "io/formats/neuropixels.hpp"

namespace spikefront::io::internal {

/// What structure.oebin says about where a stream came from.
struct StreamOrigin {
  std::string name;         ///< "ProbeA-AP". In GUI 0.5 it is a number.
  std::string source_id;    ///< Of the processor that acquired it.
  std::string recorder_id;  ///< Of the Record Node.
  bool through_channel_map = false;
};

/// What settings.xml says about the probe behind a stream.
struct ProbeSettings {
  std::vector<Electrode> sites;  ///< Of each of the probe's channels.
  std::string part_number;
  std::optional<NeuropixelsModel> model;  ///< Of that part, if it is known.
  std::optional<double> ap_gain;          ///< Of the amplifier, if it is fixed or stated.
  std::optional<double> lf_gain;
  double understatement = 1;  ///< The true voltage over that which the plugin has stored.

  /// The probe's channels that the Channel Map and the Record Node let through, in their order.
  std::vector<int> recorded_channels;
};

/// Throws `FileError` if the file does not give that stream's geometry.
ProbeSettings read_probe_settings(const fs::path& settings_file, const StreamOrigin& origin);

}  // namespace spikefront::io::internal
