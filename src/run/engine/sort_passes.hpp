#pragma once

// The passes of `sort` that come before it has units.

#include "run/engine/session.hpp"
#include "run/quality/activity.hpp"
#include "run/quality/excerpts.hpp"
#include "run/quality/quality.hpp"
#include "run/result/template_files.hpp"
#include "spikefront/run/sort.hpp"

namespace spikefront::run {

/// What `detect` would find out about the recording.
struct Overview {
  std::vector<float> noise;
  Activity activity;
  UnitTemplates templates;  ///< Of the peaks on each channel.
  Excerpts excerpts;
  Motion motion;  ///< The plan's, if it has one.
};

/// `detection` is that of `match`, so that both estimate the same motion.
template <class Space>
Overview overview_of(Session& session, Context<Space>& context, const SortPlan& plan,
                     const DetectPlan& detection);

/// Detects with a matched filter, in traces that are kriged to where the tissue is at rest. There a
/// neuron keeps its home channel and its whitened features as it drifts.
template <class Space>
SpikeSample sample_spikes(Session& session, Context<Space>& context, const SortPlan& plan,
                          DetectPlan detection, const Overview& overview,
                          const ChannelWeights& whitening);

}  // namespace spikefront::run
