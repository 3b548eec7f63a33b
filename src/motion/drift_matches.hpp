#pragma once

// Pairs of time bins are matched in each window, and the matches are solved for a path.

#include <cstdint>
#include <span>
#include <vector>

#include "motion/drift_raster.hpp"
#include "spikefront/core/context.hpp"

namespace spikefront::detail {

/// A bin counts only if it matches this many others.
inline constexpr int least_partners = 3;

/// How far one bin's spikes lie above those of an earlier bin.
struct Match {
  float shift = 0;        ///< In µm.
  float correlation = 0;  ///< 0 if there is no match.
};

/// A strip of the image, and its weight in a window.
struct WindowPart {
  int strip;
  float weight;
};

/// Correlates each bin with those `lags` before it.
struct MatchJob {
  const float* image;  ///< `[bins, pitch]`.
  int bins;
  std::int64_t pitch;
  /// Where each strip starts in a bin of the image, which has a strip's rows more to either side.
  std::span<const int> strip_starts;
  std::span<const std::vector<WindowPart>> windows;
  std::span<const int> lags;  ///< They ascend.
  Match* matches;             ///< `[windows, bins, lags]`, by the later bin.
};

void run(Context<Host>& context, const MatchJob& job);

/// The displacement in each bin of one window, up to a constant, from its `[bins, lags]` matches.
/// It is NaN where the `spikes` are too few, or match no others; and empty if that is everywhere.
std::vector<double> solve_path(std::span<const Match> matches, std::span<const int> lags,
                               std::span<const float> spikes);

}  // namespace spikefront::detail
