#include "run/engine/detection.hpp"

#include "run/engine/extractor.hpp"
#include "run/engine/pass.hpp"
#include "support/instances.hpp"

namespace spikefront::run {

template <class Space>
Quality find_spikes(Session& session, Context<Space>& context, const DetectPlan& plan,
                    const DetectFits& fits,
                    const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
                    const detail::Given<std::function<void(Traces<const float, Space>)>>& watch) {
  if (plan.channels() == 0) return quality_of(plan, plan.detector.preprocess);
  Extractor<Space> extractor(context, plan, fits);
  DetectorOptions options = extractor.detector_options();
  options.range = plan.range;
  const auto take = [&](const Detection<float, Space>& found, const Quality&) {
    if (watch) watch(found.traces);
    extractor.extract(context, found, sink);
  };
  return with_frame_type(plan.recording(), [&]<class In>(In) {
    Detector<In, Space> detector(context, plan.recording().column_count(), session.chunk_frames(),
                                 fits.thresholds, options);
    return pass_through(session, context, detector, options.preprocess, take);
  });
}

#define SPIKEFRONT_INSTANTIATE(Space)                                                           \
  template Quality find_spikes(Session&, Context<Space>&, const DetectPlan&, const DetectFits&, \
                               const std::function<void(const Batch<Space>&)>&,                 \
                               const std::function<void(Traces<const float, Space>)>&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
