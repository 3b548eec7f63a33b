#pragma once

#include <optional>
#include <vector>

#include "spikefront/core/site.hpp"

// Whether sites could be those of a probe. Only the good ones count.
namespace spikefront::detail {

/// The median distance from a site to the nearest other point of its shank. None if no shank has
/// two points.
std::optional<double> typical_pitch(const std::vector<Site>& sites);

/// The first channels that share a point of their shank and are no tetrode; or none.
std::vector<int> crowded_channels(const std::vector<Site>& sites);

}  // namespace spikefront::detail
