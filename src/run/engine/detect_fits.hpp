#pragma once

#include <vector>

#include "run/engine/session.hpp"
#include "spikefront/run/detect.hpp"

namespace spikefront::run {

/// What `detect` learns from the noise windows before its pass, or takes from the plan.
struct DetectFits {
  std::vector<float> noise;    ///< Of each column's cleaned traces.
  std::vector<float> heights;  ///< For each channel, in the unit of what is searched.
  DetectorOptions detector;    ///< The plan's, with its matching.
  std::vector<float> basis;    ///< Empty for no features.
};

template <class Space>
DetectFits fit_detection(Session& session, Context<Space>& context, const DetectPlan& plan);

}  // namespace spikefront::run
