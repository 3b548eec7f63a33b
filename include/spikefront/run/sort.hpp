#pragma once

#include <functional>
#include <optional>

#include "spikefront/core/spike_sample.hpp"
#include "spikefront/run/detect.hpp"

namespace spikefront::run {

struct SortOptions {
  RunOptions run{};  ///< It takes no `part`.
  /// Its `motion` moves the templates. By default it is estimated, and with "none" the tissue is
  /// taken to be at rest.
  ProcessingOptions processing{};
  Polarity polarity = Polarity::negative;  ///< Of the peaks that units are made from.
  double detect_threshold = 5;             ///< Of those peaks, in multiples of the noise.
  double threshold = 7;                    ///< Of template matching, as in `MatchOptions`.
  int rounds = 5;
};

/// From the features of detected spikes to clusters of them. A cluster need not have all the spikes
/// of its neuron, and a neuron may have several: matching and joining follow. The features are of
/// whitened traces, as they would be in tissue at rest.
using Clustering = std::function<SpikeTrains(const SpikeSample&)>;

struct SortPlan : Plan {
  SortOptions options{};
  PreprocessOptions preprocess{};  ///< The steps before the whitening.
  std::optional<Motion> motion{};  ///< If there is none, a run estimates it.
  Clustering clustering{};         ///< Your own, in place of `cluster_spikes`.
};

/// Opens the input, and settles the channels and the preprocessing. Refuses a recording that lacks
/// the probe's geometry.
[[nodiscard]] SortPlan plan_sort(const Input& input, const SortOptions& options = {},
                                 const Observer& observer = {});

/// Writes the files of `spikefront sort`.
Summary sort(const SortPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
