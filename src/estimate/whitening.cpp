#include "spikefront/stream/whitening.hpp"

#include "estimate/noise_windows.hpp"
#include "probe/product.hpp"
#include "spikefront/covariance.hpp"
#include "spikefront/detail/matrices.hpp"
#include "support/instances.hpp"

namespace spikefront {

namespace {

/// With a positive peak, so that the score has the polarity of the spikes.
Taps taps_of(const SpikeShape& shape) {
  detail::require(
      shape.peak >= 0 && shape.peak < std::ssize(shape.values) && shape.values[shape.peak] != 0,
      "the shape's peak, {}, is not one of its {} values, or is zero", shape.peak,
      shape.values.size());
  Taps taps{shape.values, static_cast<int>(shape.values.size()), shape.peak};
  for (double& weight : taps.weights) weight /= shape.values[shape.peak];
  return taps;
}

}  // namespace

template <Stored In, class Space>
ChannelWeights fit_whitening(Context<Space>& context, const Source<In>& source,
                             const PreprocessOptions& options, const std::vector<Site>& sites,
                             const WhiteningOptions& whitening) {
  detail::require(source.samples > 0, "a recording with no samples cannot be whitened");
  Covariance<Space> covariance(context, detail::whitening_channels(sites, whitening));
  detail::for_each_noise_window(context, source, options, {}, [&](const auto& window) {
    covariance.add(context, window.traces);
  });
  std::vector<double> means(sites.size() * sites.size());
  covariance.write_matrix(context, means.data());
  return detail::whitening_weights(means.data(), sites, whitening);
}

template <Stored In, class Space>
Matching fit_matching(Context<Space>& context, const Source<In>& source,
                      const PreprocessOptions& options, const std::vector<Site>& sites,
                      const SpikeShape& shape) {
  return {taps_of(shape), detail::product(detail::smoothing_weights(sites),
                                          fit_whitening(context, source, options, sites))};
}

#define SPIKEFRONT_INSTANTIATE(In, Space)                                                      \
  template ChannelWeights fit_whitening(Context<Space>&, const Source<In>&,                    \
                                        const PreprocessOptions&, const std::vector<Site>&,    \
                                        const WhiteningOptions&);                              \
  template Matching fit_matching(Context<Space>&, const Source<In>&, const PreprocessOptions&, \
                                 const std::vector<Site>&, const SpikeShape&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
