#pragma once

#include <vector>

#include "spikefront/core/channel_rows.hpp"

namespace spikefront {

/// What tells an artefact from a spike on an array. `fit_artefacts` gives it.
struct Artefacts {
  /// For each channel its *region*: those that its neurons reach, itself among them, and some that
  /// they do not. `artefact_regions` gives both.
  ChannelRows nearby{};
  ChannelRows distant{};
  std::vector<double> noise{};  ///< Of each channel before the reference; 0 to pass it over.
  std::vector<double> referenced_noise{};
  int margin = 0;  ///< The samples that go with an artefact, to either side.
  int span = 0;    ///< The samples before one, over which the waveforms are compared.

  friend bool operator==(const Artefacts&, const Artefacts&) = default;
};

}  // namespace spikefront
