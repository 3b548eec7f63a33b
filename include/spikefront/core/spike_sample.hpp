#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/site.hpp"

namespace spikefront {

/// The sampled spikes whose *home*, the channel on which they are strongest, is the same.
struct HomeSpikes {
  std::vector<std::int32_t> channels{};  ///< Those that the features are on. They ascend.
  std::vector<std::int64_t> samples{};   ///< They ascend.
  std::vector<float> features{};         ///< `[spikes, channels, components]`

  friend bool operator==(const HomeSpikes&, const HomeSpikes&) = default;
};

/// What clustering works on: the features of a bounded number of a recording's spikes.
struct SpikeSample {
  std::vector<Site> sites{};        ///< For each channel.
  int components = 0;               ///< The features on each channel.
  std::vector<HomeSpikes> homes{};  ///< For each channel.

  friend bool operator==(const SpikeSample&, const SpikeSample&) = default;
};

/// For each cluster or unit, the samples of its spikes.
using SpikeTrains = std::vector<std::vector<std::int64_t>>;

}  // namespace spikefront
