#include "run/engine/sort_passes.hpp"

#include <algorithm>
#include <bit>

#include "run/base/units.hpp"
#include "run/engine/detection.hpp"
#include "run/plan/drift.hpp"
#include "run/quality/excerpt_picker.hpp"
#include "spikefront/matrices.hpp"
#include "spikefront/sampler.hpp"
#include "spikefront/stream/spike_fits.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

/// For traces that are whitened already, so the score has only to be smoothed across channels.
template <class In, class Space>
DetectFits fit_to_whitened(Context<Space>& context, const Source<In>& source,
                           DetectorOptions detector, const std::vector<Site>& sites,
                           double threshold) {
  const NoiseEstimate<float> noise = estimate_noise(context, source, detector.preprocess);
  std::vector<float> thresholds = noise.heights(threshold);
  std::vector<float> basis =
      fit_feature_basis(context, source, thresholds, detector, template_rank).values;
  // Spikes of both signs have no one shape.
  if (detector.polarity != Polarity::both) {
    const SpikeShape shape =
        fit_spike_shape(context, source, noise.heights(shape_threshold), detector);
    const Matching& matching =
        detector.matching.emplace(Matching{shape.taps(), smoothing_matrix(sites)});
    thresholds =
        estimate_score_noise(context, source, detector.preprocess, matching).heights(threshold);
  }
  return {{}, std::move(thresholds), std::move(detector), std::move(basis)};
}

/// Fewer on a large array, so that all features stay under 2 GiB up to 4,096 channels.
int most_spikes_of_a_home(int channels) {
  constexpr unsigned in_all = 3 << 20;
  return static_cast<int>(std::clamp(std::bit_floor(in_all / channels), 512U, 8192U));
}

}  // namespace

template <class Space>
Overview overview_of(Session& session, Context<Space>& context, const SortPlan& plan,
                     const DetectPlan& detection) {
  const std::vector<std::int32_t>& columns = detection.columns();
  const DetectFits fits = fit_detection(session, context, detection);
  MotionEstimator estimator(plan.recording(), plan.range, columns, detection.locate);
  Activity activity(plan.recording(), plan.range);
  ExcerptPicker picker(plan, columns);
  Templates<Space> templates(context, detection.channels(), detection.detector.neighbours,
                             detection.span());
  const auto add = [&](const Batch<Space>& batch) {
    const auto peaks = download(context, batch.spikes);
    const auto locations = download(context, batch.locations);
    batch.add_to(context, templates, {batch.spikes.channels, batch.spikes.capacity});
    for (auto location = locations.begin(); const auto [sample, channel, value] : peaks) {
      if (!plan.motion) estimator.add(sample, channel, location->y, value);
      activity.add(sample, columns[channel], value, (location++)->y);
    }
  };
  const Quality quality = find_spikes(session, context, detection, fits, add,
                                      [&](auto traces) { picker.take(context, traces); });
  return {fits.noise,
          std::move(activity),
          {templates.state(context), {columns.begin(), columns.end()}, columns, true},
          picker.excerpts(quality),
          plan.motion ? *plan.motion : estimator.estimate(session.all_cores())};
}

template <class Space>
SpikeSample sample_spikes(Session& session, Context<Space>& context, const SortPlan& plan,
                          DetectPlan detection, const PreprocessOptions& whitened,
                          const Motion& motion) {
  const io::Recording& recording = plan.recording();
  const std::vector<Site> sites = io::sites_of(recording, whitened.columns);
  const auto before = static_cast<int>(ms_to_samples(2.0 / 3, recording.sample_rate));
  const auto width = static_cast<int>(ms_to_samples(2, recording.sample_rate));
  detection.locate.reset();
  detection.detector.preprocess = whitened;
  detection.detector.before = before;
  detection.detector.after = width - before;
  DetectFits fits = with_windows(session, whitened.columns, [&](const auto& source) {
    return fit_to_whitened(context, source, detection.detector, sites,
                           plan.options.detect_threshold);
  });
  if (std::ranges::any_of(motion, [](const auto& shank) { return !shank.second.empty(); }))
    fits.detector.preprocess.drift = {sites, motion, recording.sample_rate, joins_of(recording)};

  SpikeSampler<Space> sampler(context, sites, {fits.basis, before, width},
                              {.most_spikes = most_spikes_of_a_home(detection.channels())});
  find_spikes(session, context, detection, fits,
              [&](const Batch<Space>& batch) { sampler.add(context, batch.traces, batch.spikes); });
  return std::move(sampler).sample();
}

#define SPIKEFRONT_INSTANTIATE(Space)                                                           \
  template Overview overview_of(Session&, Context<Space>&, const SortPlan&, const DetectPlan&); \
  template SpikeSample sample_spikes(Session&, Context<Space>&, const SortPlan&, DetectPlan,    \
                                     const PreprocessOptions&, const Motion&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
