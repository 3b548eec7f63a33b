#pragma once

#include <cstdint>
#include <vector>

#include "cluster/isosplit.hpp"
#include "spikefront/core/spike_sample.hpp"
#include "spikefront/parallel.hpp"

namespace spikefront::cluster {

/// Some of the spikes of one home.
struct Part {
  int home;
  Members spikes;
};

using Channels = std::vector<std::int32_t>;

/// `[channels * components, spikes]`, on channels that the part's home has.
Points features_of(const SpikeSample& sample, const Part& part, const Channels& channels);

/// The parts of each home, in the order of the homes.
std::vector<Part> split_homes(Context<Host>& context, const SpikeSample& sample,
                              const ShareDone& progress);

/// Gathers the parts of each neuron, whose spikes may have several homes.
std::vector<std::vector<Part>> merge_parts(Context<Host>& context, const SpikeSample& sample,
                                           std::vector<Part> parts, const ShareDone& progress);

}  // namespace spikefront::cluster
