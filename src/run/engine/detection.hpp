#pragma once

#include <functional>

#include "run/engine/fits.hpp"
#include "run/quality/quality.hpp"

namespace spikefront::run {

/// The pass of detection. `watch` is shown all traces, and `sink` those that come with spikes.
template <class Space>
Quality find_spikes(
    Session& session, Context<Space>& context, const DetectPlan& plan, const DetectFits& fits,
    const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
    const detail::Given<std::function<void(Traces<const float, Space>)>>& watch = {});

}  // namespace spikefront::run
