#pragma once

#include <map>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/units.hpp"

namespace spikefront::cluster {

/// A unit's spikes, counted by the displacement at which they came, in steps of `firing_step`.
using Firing = std::map<int, double>;

inline constexpr double firing_step = displacement_bin / 2;

struct Likeness {
  int first;
  int second;
  double distance;  ///< Of their templates, squared, over their energies.
  int lag;          ///< What the second's spikes need added, to be timed as the first's are.
};

/// Whether two units lie near enough to be of one neuron.
bool are_near(const UnitBank& bank, int first, int second);

/// Of a unit and all near it, which tells how long the tissue there stays at each displacement.
Firing firing_near(const UnitBank& bank, const std::vector<Firing>& firings, int unit);

/// From 0, if two units fire at the same displacements as often as chance would have it, to 1 if
/// they never do. `all` is the firing near them.
double taking_turns(const Firing& first, const Firing& second, const Firing& all);

/// The pairs whose templates are nearer than `most_distance`, the most alike first.
std::vector<Likeness> alike_units(Context<Host>& context, const UnitBank& bank,
                                  const std::vector<Firing>& firings, double most_distance);

}  // namespace spikefront::cluster
