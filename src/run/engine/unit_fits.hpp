#pragma once

// What `match` and `sort` work out before they match.

#include "run/engine/session.hpp"
#include "spikefront/run/match.hpp"
#include "spikefront/stream/learning.hpp"

namespace spikefront::run {

/// The plan's, or else that of its pass of detection.
template <class Space>
Motion motion_of(Session& session, Context<Space>& context, const MatchPlan& plan);

/// The steps, and then their whitening.
template <class Space>
PreprocessOptions with_whitening(Session& session, Context<Space>& context,
                                 PreprocessOptions steps);

/// `learn_units` on the session's recording, after steps that end in a whitening.
template <class Space>
LearntUnits learn_after(Session& session, Context<Space>& context, const PreprocessOptions& steps,
                        const std::vector<std::int64_t>& samples,
                        const std::vector<std::int64_t>& ids, const Motion& motion);

/// The plan's, or else those of its sorting. Refuses a sorting that is not of this recording.
template <class Space>
UnitBank units_of(Session& session, Context<Space>& context, const MatchPlan& plan,
                  const Motion& motion);

/// The options that find the units in the plan's range, wherever the tissue has gone since they
/// were learnt. Refuses to guess at that.
MatcherOptions matcher_options(const MatchPlan& plan, const UnitBank& bank, Motion motion,
                               const Warner& warn);

}  // namespace spikefront::run
