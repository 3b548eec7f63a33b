#include "spikefront/run/detect.hpp"

#include <algorithm>

#include "run/base/sites.hpp"
#include "run/base/text.hpp"
#include "run/commands/merge/notes.hpp"
#include "run/engine/description_files.hpp"
#include "run/engine/detect_fits.hpp"
#include "run/engine/pass.hpp"
#include "run/engine/session.hpp"
#include "run/plan/processing.hpp"
#include "run/quality/assessment.hpp"
#include "run/quality/excerpt_picker.hpp"
#include "run/report/report.hpp"
#include "run/result/peak_file.hpp"
#include "run/result/template_files.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

struct Findings {
  UnitTemplates templates;
  Activity activity;
  ExcerptPicker picker;
  PassFaults faults{};
  Drift drift{};
};

/// The traces that stay in view from one chunk to the next.
MemoryNeed history_memory(const DetectPlan& plan) {
  const DetectorOptions& detector = plan.detector;
  const double samples = static_cast<double>(std::max(detector.window, detector.before)) +
                         std::max(detector.window, detector.after);
  const bool for_rivals = detector.window > std::max(detector.before, detector.after);
  // A sixteenth more goes to the list of candidates.
  return {samples * plan.channels() * sizeof(float) * 17 / 16,
          for_rivals ? "the window of rivals" : "the traces about each spike",
          for_rivals ? "give a smaller --window-ms" : "give a smaller --before-ms or --after-ms"};
}

struct Searched {
  std::int64_t spikes = 0;
  PassFaults faults;
};

DescriptionPlan descriptions_of(const DetectPlan& plan, const DetectFits& fits) {
  return {.sites = sites_of(plan.recording(), plan.columns(), Unplaced::alone),
          .rows = plan.detector.neighbours,
          .span = plan.span(),
          .sample_rate = plan.recording().sample_rate,
          .locate = plan.locate,
          .waveforms = plan.options.waveforms,
          .basis = fits.basis};
}

/// `watch` is shown all traces, and `sink` those that come with spikes.
template <class Space>
Searched find_spikes(
    Session& session, Context<Space>& context, const DetectPlan& plan, const DetectFits& fits,
    const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
    const detail::Given<std::function<void(Traces<const float, Space>)>>& watch = {}) {
  const DescriptionPlan wanted = descriptions_of(plan, fits);
  Describer<Space> describer(context, wanted);
  const auto hand_on = [&](const Detection<float, Space>& part, const Descriptions<Space>& told) {
    Batch<Space> batch(part, fits.noise, plan.span());
    batch.locations = told.locations;
    batch.waveforms = told.waveforms;
    batch.features = told.features;
    batch.basis = fits.basis;
    sink(batch);
  };
  Searched searched;
  const auto take = [&](const Detection<float, Space>& found) {
    searched.spikes += found.spikes.capacity;
    if (watch) watch(found.traces);
    describer.describe(context, found, hand_on);
  };
  DetectorOptions options = wanted.covered_by(fits.detector);
  options.range = plan.range;
  const auto search = [&]<class In>(In) {
    Detector<In, Space> detector(context, plan.recording().column_count(), session.chunk_frames(),
                                 fits.heights, options);
    searched.faults =
        pass_through(session, context, detector, plan.options.processing, options.preprocess, take);
  };
  if (plan.channels() > 0) with_frame_type(plan.recording(), search);
  warn_if_no_peaks(searched.spikes, session.warner());
  return searched;
}

template <class Space>
Findings write_peaks(Session& session, Context<Space>& context, const DetectPlan& plan,
                     const DetectFits& fits, const ResultFolder& folder) {
  const std::vector<std::int32_t>& columns = plan.columns();
  TableFile<PeakRow> file(folder, "peaks");
  Findings findings{{.state = {.before = plan.span().before, .width = plan.span().width},
                     .ids = {columns.begin(), columns.end()},
                     .columns = columns},
                    Activity(plan.recording(), plan.range),
                    ExcerptPicker(plan, columns)};
  DescriptionFiles descriptions(folder, descriptions_of(plan, fits), plan.range);
  std::optional<Templates<Space>> templates;
  if (!columns.empty())
    templates.emplace(context, plan.channels(), plan.detector.neighbours, plan.span());
  const auto write = [&](const Batch<Space>& batch) {
    const auto peaks = download(context, batch.spikes);
    const auto locations = descriptions.append(
        context, peaks, Descriptions<Space>{batch.locations, batch.waveforms, batch.features});
    // Each channel is a unit. A card adds to them while the peaks are written.
    batch.add_to(context, *templates, {batch.spikes.channels, batch.spikes.capacity});
    take_peaks(peaks, locations, columns, file, findings.activity);
  };
  const auto watch = [&](Traces<const float, Space> traces) {
    findings.picker.take(context, traces);
  };
  findings.faults = find_spikes(session, context, plan, fits, write, watch).faults;
  if (templates) findings.templates.state = templates->state(context);
  file.close();
  findings.drift = descriptions.close(session.cpu());
  return findings;
}

void record_settings(RunRecord& record, const DetectPlan& plan) {
  const DetectOptions& options = plan.options;
  NamedValues& settings = record.settings;
  record_band(settings, plan.detector.preprocess.band);
  record_span(settings, options.span, plan.span());
  if (options.noise.empty()) settings.set("flat_columns", plan.flat_columns);
  record_channels(record, plan, plan.detector.preprocess, options.processing);
  const bool both = plan.detector.polarity == Polarity::both;
  const bool positive = plan.detector.polarity == Polarity::positive;
  settings.set("method", options.method == Method::matched ? "matched" : "threshold");
  settings.set("locate", !plan.locate ? "none" : plan.locate == Locate::point ? "point" : "centre");
  settings.set("waveforms", options.waveforms);
  settings.set("features", std::int64_t{options.features});
  settings.set("threshold", options.threshold);
  settings.set("noise", plan.noise.empty()      ? "measured"
                        : options.noise.empty() ? "given"
                                                : options.noise.string());
  settings.set("polarity", both ? "both" : positive ? "positive" : "negative");
  settings.set("radius_um", options.radius);
  settings.set("window_ms", options.window_ms);
  settings.set("window_samples", std::int64_t{plan.detector.window});
  settings.set("preset", options.preset == Preset::spikeinterface
                             ? NamedValues::Value{"spikeinterface"}
                             : NamedValues::Value{});
}

ResultFolder claim_folder(Session& session, const DetectPlan& plan, const Output& output) {
  const DetectOptions& options = plan.options;
  OptionalFiles files = files_for(plan.detector.preprocess);
  std::ranges::copy(
      description_files(plan.locate.has_value(), options.waveforms, options.features > 0),
      std::back_inserter(files.names));
  if (is_for_merge(plan, options.run)) add_merge_notes(files);
  // Users of 1.0 keep their own positions and drift under these names.
  if (!options.locate) files.unless_users = {"peak_locations.npy", "motion"};
  return session.claim_folder(output, {options.noise, options.processing.exclude}, files);
}

}  // namespace

template <class Space>
Summary detect(Context<Space>& context, const DetectPlan& plan,
               const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
               const Observer& observer) {
  return in_callers_words(observer, [&] {
    Session session("detect", plan, plan.options.run, observer, {history_memory(plan)});
    std::optional<DetectFits> fits;
    return session.summary(session.on(context, [&](Context<Space>&) {
      if (!fits) fits = fit_detection(session, context, plan);
      const auto deliver = [&](const Batch<Space>& batch) {
        session.mark_delivered();
        sink(batch);
      };
      return find_spikes(session, context, plan, *fits, deliver).spikes;
    }));
  });
}

Summary detect(const DetectPlan& plan, const Output& output, const Observer& observer) {
  return in_callers_words(observer, [&] {
    const ChannelRows& neighbours = plan.detector.neighbours;
    require(neighbours.size() == plan.channels(),
            "the plan has neighbours for {} of its {} channels", neighbours.size(),
            plan.channels());
    Session session(
        "detect", plan, plan.options.run, observer,
        {history_memory(plan),
         template_memory(static_cast<double>(neighbours.channels.size()), neighbours.longest_row(),
                         plan.span().width, "give a smaller --radius, --before-ms or --after-ms")});
    record_settings(session.record(), plan);
    ResultFolder folder = claim_folder(session, plan, output);
    session.choose_device();
    const DetectFits fits =
        session.fit([&](auto& context) { return fit_detection(session, context, plan); });
    Findings findings = session.step("detect_s", [&](auto& context) {
      return write_peaks(session, context, plan, fits, folder);
    });

    const io::Recording& recording = plan.recording();
    session.record().counts.set("peaks", findings.activity.total());
    settle_drift(findings.drift, folder, session.record(), observer);
    io::write_npy(folder / "noise.npy", fits.noise);
    write_blanked(folder, findings.faults);
    write_template_files(folder, findings.templates, Slots::own_channels, recording.column_count(),
                         observer);
    const Quality quality = quality_of(plan, plan.detector.preprocess, findings.faults);
    const Excerpts excerpts = findings.picker.excerpts(quality);
    write_report(session.cpu(), folder / "report.html",
                 {recording, session.record(), fits.noise, findings.activity, findings.templates,
                  Units::channels, quality, excerpts, findings.drift});
    if (folder.wants(notes_name)) {
      write_notes(folder, notes_on(session, plan.detector.preprocess, fits.noise, findings.faults,
                                   excerpts));
    }
    return session.finish(folder, findings.activity.total());
  });
}

#define SPIKEFRONT_INSTANTIATE(Space)                         \
  template Summary detect(Context<Space>&, const DetectPlan&, \
                          const std::function<void(const Batch<Space>&)>&, const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
