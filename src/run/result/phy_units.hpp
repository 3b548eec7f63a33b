#pragma once

// The files of a phy folder that describe the units and the recording.

#include <string>
#include <vector>

#include "run/quality/unit_metrics.hpp"
#include "run/result/result_folder.hpp"
#include "spikefront/core/units.hpp"

namespace spikefront::run {

inline constexpr int phy_components = 3;

/// phylib drops an axis of length 1, so a lone unit gets a blank one after it.
std::int64_t template_rows(const UnitBank& bank);

/// The dot product of two waveforms.
double product_of(const UnitTemplate& a, const UnitTemplate& b);

/// Where each spike's features are taken: on the channels about its unit's strongest.
struct FeatureChannels {
  explicit FeatureChannels(const UnitBank& bank);

  std::vector<std::int32_t> strongest;  ///< For each unit.
  ChannelRows nearest;                  ///< As many for each channel, the nearest first.
};

/// Writes `units.json`, and the arrays of the templates, the channels and the whitening.
std::vector<TemplateMeasures> write_phy_units(const ResultFolder& folder, const UnitBank& bank,
                                              const FeatureChannels& features,
                                              const Observer& observer);

/// The text of `params.py`. Warns if phy cannot read the recording as it is numbered here.
std::string phy_parameters(const io::Recording& recording, const Warner& warn);

}  // namespace spikefront::run
