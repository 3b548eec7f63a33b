#pragma once

#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/core/whitening_options.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

/// `whitening_matrix` for the covariance of the preprocessed noise windows, less what is blanked.
/// `sites` has one for each channel. Throws `Error` if blanking leaves no window. Waits.
///
///     options.matrix = fit_whitening(context, source, options, sites);
template <Stored In, class Space>
[[nodiscard]] ChannelWeights fit_whitening(Context<Space>& context, const Source<In>& source,
                                           const PreprocessOptions& options,
                                           const std::vector<Site>& sites,
                                           const WhiteningOptions& whitening = {});

}  // namespace spikefront
