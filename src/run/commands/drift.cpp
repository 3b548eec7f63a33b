// The pass that `correct_drift` makes before it corrects.

#include "run/plan/drift.hpp"
#include "run/base/budget.hpp"
#include "spikefront/run/preprocess.hpp"
#include "support/instances.hpp"

namespace spikefront::run {

template <class Space>
Motion estimate_motion(Context<Space>& context, const DetectPlan& plan, const Observer& observer) {
  const OptionNaming naming(observer.option_name);
  MotionEstimator estimator(plan.recording(), plan.range, plan.columns(), plan.locate);
  const auto add = [&](const Batch<Space>& batch) {
    const auto peaks = download(context, batch.spikes);
    const auto locations = download(context, batch.locations);
    for (std::size_t i = 0; i < locations.size(); ++i)
      estimator.add(peaks[i].sample, peaks[i].channel, locations[i].y, peaks[i].value);
  };
  detect(context, plan, add, observer);
  Context<Host> cpu({.threads = threads_for(plan.options.run.threads)});
  return estimator.estimate(cpu);
}

template <class Space>
DriftCorrection estimate_correction(Context<Space>& context, const PreprocessPlan& plan,
                                    const Observer& observer) {
  const OptionNaming naming(observer.option_name);
  require(plan.drift_detection.has_value(), "the plan was made without {}", "correct_drift"_option);
  const Motion motion =
      estimate_motion(context, plan.drift_detection.value(), only_progress_of(observer));
  std::vector<std::string> warnings;
  return correction_for(plan.recording(), plan.columns(), plan.preprocess.columns, motion,
                        "correct_drift"_option, {observer, warnings});
}

#define SPIKEFRONT_INSTANTIATE(Space)                                                   \
  template Motion estimate_motion(Context<Space>&, const DetectPlan&, const Observer&); \
  template DriftCorrection estimate_correction(Context<Space>&, const PreprocessPlan&,  \
                                               const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
