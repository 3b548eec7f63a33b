#include <cmath>

#include "run/base/sites.hpp"
#include "run/base/stopwatch.hpp"
#include "run/base/text.hpp"
#include "run/base/units.hpp"
#include "run/engine/noise_levels.hpp"
#include "run/plan/bad_channels.hpp"
#include "run/plan/planning.hpp"
#include "run/plan/processing.hpp"
#include "run/result/template_files.hpp"
#include "spikefront/detail/probe.hpp"
#include "spikefront/run/detect.hpp"

namespace spikefront::run {
namespace {

int resolve_window(const DetectOptions& options, double rate) {
  constexpr int widest = 1 << 24;
  const double exact = options.window_ms * rate / 1000;
  require(exact <= widest, "--window-ms {} is {:g} samples, but the most is {}", options.window_ms,
          exact, with_commas(widest));
  return options.preset == Preset::spikeinterface
             ? static_cast<int>(exact)
             : static_cast<int>(ms_to_samples(options.window_ms, rate));
}

/// A NaN in a file of noise levels marks a column that the run that wrote it did not use.
std::vector<std::int32_t> with_known_noise(const std::vector<std::int32_t>& columns,
                                           const std::vector<float>& noise, const Warner& warn) {
  std::vector<std::int32_t> known;
  std::vector<std::int32_t> unknown;
  for (const auto column : columns) (std::isnan(noise[column]) ? unknown : known).push_back(column);
  if (!unknown.empty()) warn(columns_are(unknown) + " NaN in --noise, and treated as bad");
  return known;
}

/// From a few of the channels, so that an impossible table is refused before it is built.
double estimate_neighbours(const std::vector<detail::Point>& points,
                           const std::vector<std::int32_t>& shanks, double radius) {
  const std::size_t step = points.size() / 32 + 1;
  double pairs = 0;
  for (std::size_t channel = 0; channel < points.size(); channel += step) {
    const auto [x, y, z] = points[channel];
    for (std::size_t other = 0; other < points.size(); ++other) {
      const double distance =
          std::hypot(points[other][0] - x, points[other][1] - y, points[other][2] - z);
      if (shanks[channel] == shanks[other] && distance <= radius) ++pairs;
    }
  }
  return pairs * static_cast<double>(step);
}

ChannelRows find_neighbours(const DetectPlan& plan, const Warner& warn) {
  const std::vector<std::int32_t>& columns = plan.columns();
  if (columns.empty()) return {};
  const bool by_distance_alone = plan.options.preset == Preset::spikeinterface;
  std::vector<detail::Point> positions;
  std::vector<std::int32_t> shanks;
  for (const Site& site : sites_of(plan.recording(), columns, Unplaced::alone)) {
    positions.push_back({site.x, site.y, site.z});
    shanks.push_back(by_distance_alone ? std::min(site.shank, 0) : site.shank);
  }
  const std::vector<std::int32_t> unplaced = unplaced_among(plan.recording(), columns);
  if (unplaced.size() == columns.size()) {
    warn(
        "there is no probe geometry, so each channel stands alone, and a spike is reported on "
        "every channel that sees it: pass --probe");
  } else if (!unplaced.empty()) {
    warn(columns_are(unplaced) +
         " without a position, and so without neighbours or places for spikes");
  }
  require_memory(
      {template_memory(estimate_neighbours(positions, shanks, plan.options.radius), 0,
                       plan.span().width, "give a smaller --radius, --before-ms or --after-ms")});
  return detail::neighbours_within(positions, plan.options.radius, shanks);
}

void check_method(const DetectOptions& options, const io::Recording& recording,
                  std::size_t channels) {
  constexpr double highest_rate = 170'000;  // The shape's 1.5 ms have to fit 256 taps.
  if (options.method != Method::matched) return;
  require(options.noise.empty(),
          "--method matched measures the noise of its own score, so it cannot take --noise");
  require(options.polarity != Polarity::both,
          "--method matched looks for one shape, so --polarity must be negative or positive");
  require(recording.sample_rate <= highest_rate,
          "--method matched takes rates up to {:g} Hz, not {:g}", highest_rate,
          recording.sample_rate);
  require_whitening_memory(channels, "--method matched");
}

void check_features(int features, const TemplateOptions& span) {
  constexpr int widest = 1024;
  require(features >= 0 && features <= span.width,
          "--features is {}, but must be 0 to the {} of a waveform", features,
          counted(span.width, "sample"));
  require(features == 0 || span.width <= widest,
          "--features takes waveforms of up to {} samples, but --before-ms and --after-ms give {}",
          widest, span.width);
}

std::optional<Locate> resolve_locate(const DetectPlan& plan) {
  const std::vector<std::int32_t>& columns = plan.columns();
  const bool has_geometry = unplaced_among(plan.recording(), columns).size() < columns.size();
  const LocateChoice choice =
      plan.options.locate.value_or(has_geometry ? LocateChoice::point : LocateChoice::none);
  if (choice == LocateChoice::none) return std::nullopt;
  require(has_geometry || columns.empty(), "--locate needs the probe's geometry: pass --probe");
  return choice == LocateChoice::point ? Locate::point : Locate::centre;
}

}  // namespace

DetectPlan plan_detect(const Input& input, const DetectOptions& options, const Observer& observer) {
  return in_callers_words(observer, [&] {
    require_positive("--threshold", options.threshold);
    require_not_negative("--radius", options.radius);
    require_not_negative("--window-ms", options.window_ms);
    const Stopwatch stopwatch;
    DetectPlan plan;
    plan.options = options;
    const Warner warn(observer, plan.warnings);
    open_plan(plan, input, options.run, warn);
    const io::Recording& recording = plan.recording();
    require_spike_band(recording);
    const std::optional<Band> band = resolve_band(plan, options.processing, warn);
    const int window = resolve_window(options, recording.sample_rate);
    const TemplateOptions span = resolve_span(options.span, recording.sample_rate);
    check_features(options.features, span);
    check_method(options, recording, good_columns(recording).size());

    std::vector<std::int32_t> columns;
    if (options.noise.empty()) {
      columns = varying_columns(plan, warn);
    } else {
      columns = good_columns(recording);
      plan.noise = read_noise_levels(options.noise, recording.column_count(), columns);
      columns = with_known_noise(columns, plan.noise, warn);
    }
    PreprocessOptions processing =
        resolve_first_steps(plan, options.processing, band, columns, warn);
    if (options.noise.empty()) {
      judge_columns(plan, options.processing, options.run.threads, processing, warn);
    } else if (options.processing.drop_bad || options.processing.clean) {
      warn("channels are not judged with --noise, so only those that are NaN there are left out");
    }
    resolve_reference(recording, options.processing, processing, warn);
    plan.detector = {.preprocess = std::move(processing),
                     .polarity = options.polarity,
                     .window = window,
                     .relative_strength = options.preset == Preset::spikeinterface,
                     .keep_ties = options.preset == Preset::spikeinterface,
                     .before = span.before,
                     .after = span.width - span.before};
    plan.detector.neighbours = find_neighbours(plan, warn);
    plan.locate = resolve_locate(plan);
    plan.seconds = stopwatch.seconds();
    return plan;
  });
}

}  // namespace spikefront::run
