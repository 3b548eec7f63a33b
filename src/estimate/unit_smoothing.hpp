#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/units.hpp"

namespace spikefront::detail {

/// The mean of a unit's spikes that came at about one displacement.
struct BinMean {
  double place;  ///< Their mean displacement, in bins.
  double spikes;
  std::span<const std::int32_t> channels;
  std::span<const float> waveforms;  ///< `[channels, width]`
};

/// `[template_rank, width]`, from the means of each unit.
std::vector<float> shared_basis(Context<Host>& context,
                                const std::vector<std::vector<BinMean>>& units, int width);

/// The templates that, linear from bin to bin, fit a unit's means best. There is one for each bin
/// that its spikes tell enough about, and so at least one.
std::vector<UnitTemplate> smoothed_templates(const std::vector<BinMean>& means,
                                             const std::vector<float>& basis);

}  // namespace spikefront::detail
