#pragma once

// Made-up sorted units, and a plain version of template matching to hold the library against.

#include <cstdint>
#include <vector>

#include "spikefront/match.hpp"
#include "support/fixture.hpp"
#include "tuning/units.hpp"

namespace spikefront::test {

using detail::made_up_units;
using UnitSpikes = std::vector<UnitSpike>;

/// Whitened traces, and the spikes in them, by sample and then unit.
struct Firing {
  Signals traces;
  UnitSpikes spikes;
};

/// Each unit fires once in so many samples on average, but never twice within 3 ms. The bank needs
/// a template for every bin of the motion.
Firing firing(Random& random, const UnitBank& bank, std::int64_t samples, int interval,
              const Motion& motion = {}, double noise = 1);

/// The share of `truth` that `found` has, of the same unit and at most `slack` samples away.
double recall(const UnitSpikes& found, const UnitSpikes& truth, int slack = 2);

/// The same samples and units, and fits that differ by no more than the rounding of `float`.
testing::AssertionResult agree(const UnitSpikes& actual, const UnitSpikes& expected);

namespace oracle {

/// Takes each spike off the traces, or with a `sign` of 1 adds it.
void subtract_spikes(const UnitBank& bank, const Motion& motion, const UnitSpikes& spikes,
                     Signals& x, std::int64_t first_sample = 0, double sign = -1);

/// In `double`. It subtracts from the traces, and scores those anew in every round. The bank needs
/// a template for every bin of the motion, and for no other.
UnitSpikes match(const UnitBank& bank, const MatchOptions& options, Signals x,
                 std::int64_t first_sample = 0);

/// The same by ticks, for tissue at rest.
UnitSpikes match_live(const UnitBank& bank, const MatchOptions& options, Signals x,
                      std::int64_t first_sample = 0);

}  // namespace oracle
}  // namespace spikefront::test
