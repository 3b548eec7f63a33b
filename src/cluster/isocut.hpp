#pragma once

#include <optional>
#include <span>

namespace spikefront::cluster {

/// ISO-CUT, the test at the heart of ISO-SPLIT: where the density of ascending `values` has a
/// valley that chance does not explain; or nothing, if it may have one peak.
std::optional<double> isocut(std::span<const double> values);

}  // namespace spikefront::cluster
