#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "spikefront/core/units.hpp"

namespace spikefront::detail {

inline float energy_of(const UnitTemplate::Weights& weights) {
  float energy = 0;
  for (const float weight : weights) energy += weight * weight;
  return energy;
}

/// Leaves those above `least_energy`, and of them the strongest that a template can have.
void keep_strongest_channels(UnitTemplate& waveform, double least_energy);

/// Gives a unit a template for any displacement.
class TemplateMover {
 public:
  /// The bank must outlive it.
  explicit TemplateMover(const UnitBank& bank);

  /// Its own, or else one that is kriged from the nearest that it has.
  UnitTemplate template_at(const SortedUnit& unit, int bin);
  /// The lowest and the highest bin that matter: beyond those the unit is off the shank, and
  /// silent.
  std::pair<int, int> bins_on_shank(const SortedUnit& unit) const;

 private:
  /// A unit's waveform as a function of the place in its tissue. Each of its templates has sampled
  /// that at other places, so together they tell more than the nearest one would. It is not
  /// whitened, since the noise stays with the sites as the tissue moves.
  struct Field {
    std::span<const UnitTemplate> sources{};
    std::vector<Site> places{};
    std::vector<double> coefficients{};  ///< `[places, template_rank]`
  };

  void fit_field(std::span<const UnitTemplate> sources);
  UnitTemplate sample_field(int shank, int bin) const;

  const std::vector<Site>& sites_;
  const ChannelWeights& whitening_;
  std::map<int, std::vector<std::int32_t>> shanks_;  ///< The channels of each, by depth.
  Field field_;
};

}  // namespace spikefront::detail
