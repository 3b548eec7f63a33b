#pragma once

#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/core/whitening_options.hpp"
#include "spikefront/stream/noise.hpp"
#include "spikefront/stream/spike_fits.hpp"

namespace spikefront {

/// `whitening_matrix` for the covariance of the preprocessed noise windows, less what is blanked.
/// `sites` has one for each channel. Refuses `options` that have a matrix already. Throws `Error`
/// if blanking leaves no window. Waits.
///
///     options.matrix = fit_whitening(context, source, options, sites);
template <Stored In, class Space>
[[nodiscard]] ChannelWeights fit_whitening(Context<Space>& context, const Source<In>& source,
                                           const PreprocessOptions& options,
                                           const std::vector<Site>& sites,
                                           const WhiteningOptions& whitening = {});

/// The score of matched detection: the traces correlated with `shape`, whitened by `fit_whitening`,
/// and then smoothed. Each channel is scaled to the noise of its traces, so that thresholds from
/// `estimate_noise` and from `estimate_score_noise` both suit it. Waits.
///
///     const auto shape = fit_spike_shape(context, source, noise.heights(8), options);
///     options.matching = fit_matching(context, source, options.preprocess, sites, shape);
template <Stored In, class Space>
[[nodiscard]] Matching fit_matching(Context<Space>& context, const Source<In>& source,
                                    const PreprocessOptions& options,
                                    const std::vector<Site>& sites, const SpikeShape& shape);

namespace detail {

/// `fit_matching` without the scaling, for a caller that measures the score's noise itself.
template <class In, class Space>
Matching fit_score(Context<Space>& context, const Source<In>& source,
                   const PreprocessOptions& options, const std::vector<Site>& sites,
                   const SpikeShape& shape);

}  // namespace detail
}  // namespace spikefront
