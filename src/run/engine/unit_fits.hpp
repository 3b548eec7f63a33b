#pragma once

// What `match` works out before its pass.

#include "run/engine/session.hpp"
#include "spikefront/run/match.hpp"

namespace spikefront::run {

/// The plan's, or else that of its pass of detection.
template <class Space>
Motion motion_of(Session& session, Context<Space>& context, const MatchPlan& plan);

/// The plan's, or else those of its sorting. Refuses a sorting that is not of this recording.
template <class Space>
UnitBank units_of(Session& session, Context<Space>& context, const MatchPlan& plan,
                  const Motion& motion);

/// The options that find the units in the plan's range, wherever the tissue has gone since they
/// were learnt. Refuses to guess at that.
MatcherOptions matcher_options(const MatchPlan& plan, const UnitBank& bank, Motion motion,
                               const Warner& warn);

}  // namespace spikefront::run
