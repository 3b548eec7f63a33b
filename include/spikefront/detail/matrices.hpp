#pragma once

// The builders' arithmetic is compiled into the library. No matrix of Eigen crosses over, since how
// one is allocated depends on the compiler's flags.

#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/channel_weights.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/core/whitening_options.hpp"

namespace spikefront::detail {

ChannelRows whitening_channels(const std::vector<Site>& sites, const WhiteningOptions& options);
/// `covariance` has a column for each site, one after the other.
ChannelWeights whitening_weights(const double* covariance, const std::vector<Site>& sites,
                                 const WhiteningOptions& options);
ChannelWeights interpolation_weights(const std::vector<Site>& sites);
ChannelWeights smoothing_weights(const std::vector<Site>& sites);

}  // namespace spikefront::detail
