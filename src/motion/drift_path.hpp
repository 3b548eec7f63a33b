#pragma once

#include <span>
#include <vector>

#include "support/drift_job.hpp"

namespace spikefront::detail {

/// A bin counts only if it matches this many of those that are at most `near_bins` away.
inline constexpr int least_partners = 3;
inline constexpr int near_bins = 4;

/// Says that `path[later] - path[earlier]` is `shift`.
struct Link {
  int earlier;
  int later;
  double shift;
  double weight;  ///< The squared correlation.
};

/// Whether its bins are near, and its shift is one that tissue drifts by in so short a time.
bool is_close(const Link& link);

/// Of one window's `[bins, lags]` matches, those between bins that have enough `spikes`, and a
/// pattern that lasts.
std::vector<Link> steady_links(std::span<const Match> matches, std::span<const int> lags,
                               std::span<const float> spikes);
/// Ascending.
std::vector<int> linked_bins(const std::vector<Link>& links, int bins);

/// The displacement in each bin, up to a constant. It is NaN where a bin has no links that agree;
/// and empty if that is everywhere.
std::vector<double> solve_path(const std::vector<Link>& links, int bins);

}  // namespace spikefront::detail
