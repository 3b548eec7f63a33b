#pragma once

// What the drift estimator hands to the CPU back end.

#include <cstdint>
#include <span>
#include <vector>

#include "spikefront/core/context.hpp"

namespace spikefront::detail {

inline constexpr double raster_step = 2;  ///< In µm.
inline constexpr int strip_rows = 64;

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

}  // namespace spikefront::detail
