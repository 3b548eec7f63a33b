#pragma once

// The pass of template matching.

#include <functional>

#include "run/engine/session.hpp"
#include "run/quality/quality.hpp"
#include "run/quality/unit_metrics.hpp"
#include "spikefront/run/match.hpp"

namespace spikefront::run {

template <class Space>
Quality match_spikes(Session& session, Context<Space>& context, const UnitBank& bank,
                     const MatcherOptions& options,
                     const detail::Given<std::function<void(const UnitBatch<Space>&)>>& sink);

struct MatchedUnits {
  Quality quality;
  UnitSummaries units;
};

/// As a step of the session, which writes every file that phy reads.
MatchedUnits write_matches(Session& session, const MatchPlan& plan, const UnitBank& bank,
                           const Motion& motion, const ResultFolder& folder);

}  // namespace spikefront::run
