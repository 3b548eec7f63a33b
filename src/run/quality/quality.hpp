#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront::run {

/// What a run has found wrong with its recording, as the report is told it.
struct Quality {
  enum class Verdict : std::uint8_t { none, good, bad, flat, dead, noisy };
  enum class Cause : std::uint8_t { saturated, gap, excluded };

  struct Stretch {
    SampleRange samples;
    Cause cause;
    bool blanked;
  };

  /// For each column. Whether dead and noisy ones were dropped shows in the columns that were used.
  std::vector<Verdict> verdicts{};
  bool judged = false;               ///< Whether any channel was tested for being dead or noisy.
  std::vector<Stretch> stretches{};  ///< In any order. They may overlap, and reach past the range.
  bool searched_for_stretches = false;  ///< For saturation and gaps.
  bool delays_uncorrected = false;      ///< The channels were sampled in turn, and still are.
};

}  // namespace spikefront::run
