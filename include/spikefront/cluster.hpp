#pragma once

// The clustering of `sort`. It runs on the CPU, and gives the same result on any number of threads.
// docs/sorting.md has the method.

#include <cstdint>
#include <span>
#include <vector>

#include "spikefront/core/spike_sample.hpp"
#include "spikefront/match.hpp"
#include "spikefront/parallel.hpp"

namespace spikefront {

/// ISO-SPLIT (Magland and Barnett, 2015), which finds the clusters that a valley in the density
/// parts, and needs no scale and no number of them. `points` is `[points, dimensions]`, finite, and
/// best of a few dimensions. Returns a label for each, numbered from 0 as they first appear.
[[nodiscard]] std::vector<std::int32_t> isosplit(std::span<const float> points, int dimensions);

/// Splits the spikes of each home until nothing splits, and then merges the clusters that are alike
/// and have no valley between them. The features are those of whitened traces. Spikes that are in
/// no cluster of some size are left out.
[[nodiscard]] SpikeTrains cluster_spikes(Context<Host>& context, const SpikeSample& sample,
                                         const ShareDone& progress = {});

/// From the matched `spikes` of a bank's units, ordered by time, to those of neurons. It joins the
/// units whose templates agree where both fire, at any lag, if they keep each other's refractory
/// period. It leaves out a unit that only echoes another, and spikes under 0.65 of their template's
/// size. `motion` is what they were matched with. Each train ascends, and they are ordered by shank
/// and depth.
[[nodiscard]] SpikeTrains join_units(Context<Host>& context, const UnitBank& bank,
                                     std::span<const UnitSpike> spikes, const Motion& motion = {});

}  // namespace spikefront
