#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "probe/kriging.hpp"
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
  /// The sites must outlive it.
  explicit TemplateMover(const std::vector<Site>& sites);

  /// Its own, or else the nearest that it has, moved by kriging.
  UnitTemplate template_at(const SortedUnit& unit, int bin);
  /// The lowest and the highest bin that matter: beyond those the unit is off the shank, and
  /// silent.
  std::pair<int, int> bins_on_shank(const SortedUnit& unit) const;

 private:
  struct Shank {
    std::vector<std::int32_t> channels;  ///< By depth.
    std::vector<Site> sites;
    std::optional<Kriging> kriging;
  };

  /// The channels whose waveforms make up that of `channel`, once all have moved by so many bins.
  const std::vector<Kriging::Term>& sources_of(int channel, int bins);
  UnitTemplate moved(const UnitTemplate& from, int shank, int bin);

  const std::vector<Site>& sites_;
  std::map<int, Shank> shanks_;
  std::map<std::pair<int, int>, std::vector<Kriging::Term>> sources_;
};

}  // namespace spikefront::detail
