#include "spikefront/stream/whitening.hpp"

#include "spikefront/covariance.hpp"
#include "spikefront/detail/matrices.hpp"
#include "stream/instances.hpp"
#include "stream/noise_windows.hpp"

namespace spikefront {

template <Stored In, class Space>
ChannelWeights fit_whitening(Context<Space>& context, const Source<In>& source,
                             const PreprocessOptions& options, const std::vector<Site>& sites,
                             const WhiteningOptions& whitening) {
  detail::require(source.samples > 0, "a recording with no samples cannot be whitened");
  Covariance<Space> covariance(context, detail::whitening_channels(sites, whitening));
  detail::for_each_noise_window(context, source, options, {}, [&](const auto& window) {
    covariance.add(context, window.traces);
  });
  return detail::whitening_weights(covariance.matrix(context).data(), sites, whitening);
}

#define SPIKEFRONT_INSTANTIATE(In, Space)                                                   \
  template ChannelWeights fit_whitening(Context<Space>&, const Source<In>&,                 \
                                        const PreprocessOptions&, const std::vector<Site>&, \
                                        const WhiteningOptions&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
