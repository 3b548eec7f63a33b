#pragma once

// The oracle's blanking, and recordings to try it on.

#include <cstdint>
#include <vector>

#include "spikefront/core/blanking.hpp"
#include "support/random.hpp"

namespace spikefront::test {

using Marks = std::vector<std::int16_t>;

inline constexpr double test_rail = 20000;

/// A recording with intervals at `test_rail`, of zeros, of lines and of values that stand still.
/// Some are too short or too narrow to count, and some at its very ends.
Signals faulty_recording(Random& random, int channels, std::int64_t samples);

namespace oracle {

/// For whole numbers, of which the step is 0 unless `blanking` gives it.
Marks blank_marks(const Signals& x, const Blanking& blanking, bool causal = false);
/// Adds up the changes of `x` again, but for those into, within and out of a blanked interval,
/// and into a join.
Signals bridged(const Signals& x, const Marks& marks);
Signals zeroed(Signals x, const Marks& marks);

}  // namespace oracle
}  // namespace spikefront::test
