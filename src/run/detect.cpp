#include "spikefront/run/detect.hpp"

#include <algorithm>
#include <tuple>

#include "run/noise_levels.hpp"
#include "run/pass.hpp"
#include "run/processing.hpp"
#include "run/report/report.hpp"
#include "run/session.hpp"
#include "run/table_file.hpp"
#include "run/template_files.hpp"
#include "run/text.hpp"
#include "stream/instances.hpp"

namespace spikefront::run {
namespace {

/// SpikeInterface's record of a peak.
struct PeakRow {
  std::int64_t sample;
  std::int64_t column;
  double amplitude;
  std::int64_t segment = 0;

  static io::NpyType type() {
    return {{"sample_index", "<i8"},
            {"channel_index", "<i8"},
            {"amplitude", "<f8"},
            {"segment_index", "<i8"}};
  }
  auto values() const { return std::tuple(sample, column, amplitude, segment); }
};

/// The noise of each column, and the height that it gives each channel.
struct Thresholds {
  std::vector<float> noise;
  std::vector<float> heights;
};

struct Findings {
  UnitTemplates templates;
  Activity activity;
  PassFaults faults{};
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

template <class Space>
Thresholds thresholds_for(Session& session, Context<Space>& context, const DetectPlan& plan) {
  require(plan.noise.empty() || plan.noise.size() == plan.recording().columns.size(),
          "the plan has {} noise levels for {} columns", plan.noise.size(),
          plan.recording().columns.size());
  require(!plan.detector.live, "a run reads a recording, so its detector cannot be live");
  std::vector<float> noise = plan.noise.empty()
                                 ? measure_noise_levels(session, context, plan.detector.preprocess)
                                 : plan.noise;
  NoiseEstimate<float> estimate;
  std::vector<std::int32_t> noiseless;
  for (const std::int32_t column : plan.columns()) {
    estimate.noise.push_back(noise.at(column));
    estimate.states.push_back(noise[column] > 0 ? ChannelState::good : ChannelState::noiseless);
    if (noise[column] == 0) noiseless.push_back(column);
  }
  if (!noiseless.empty()) {
    session.warn(
        columns_are(noiseless) +
        " without noise to set a threshold by, so no peaks are reported there: --noise can "
        "give a level");
  }
  return {std::move(noise), estimate.heights(plan.options.threshold)};
}

struct Searched {
  std::int64_t spikes = 0;
  PassFaults faults;
};

template <class Space>
Searched find_spikes(Session& session, Context<Space>& context, const DetectPlan& plan,
                     const Thresholds& thresholds,
                     const detail::Given<std::function<void(const Batch<Space>&)>>& sink) {
  Searched searched;
  const auto take = [&](const Detection<float, Space>& found) {
    searched.spikes += found.spikes.capacity;
    if (found.spikes.capacity > 0) sink({found, thresholds.noise, plan.span()});
  };
  DetectorOptions options = plan.detector;
  options.range = plan.range;
  const auto search = [&]<class In>(In) {
    Detector<In, Space> detector(context, plan.recording().column_count(), session.chunk_frames(),
                                 thresholds.heights, options);
    searched.faults =
        pass_through(session, context, detector, plan.options.processing, options.preprocess, take);
  };
  if (plan.channels() > 0) with_frame_type(plan.recording(), search);
  if (searched.spikes == 0) session.warn("no spikes were found: check --threshold and --polarity");
  return searched;
}

void take_peaks(const std::vector<Peak<float>>& peaks, const std::vector<std::int32_t>& columns,
                TableFile<PeakRow>& file, Activity& activity) {
  constexpr std::size_t batch = 1 << 14;
  std::vector<PeakRow> rows;
  for (const auto& [sample, channel, value] : peaks) {
    rows.push_back({sample, columns[channel], value});
    activity.add(sample, columns[channel], value);
    if (rows.size() < batch) continue;
    file.append(rows);
    rows.clear();
  }
  file.append(rows);
}

template <class Space>
Findings write_peaks(Session& session, Context<Space>& context, const DetectPlan& plan,
                     const Thresholds& thresholds, const ResultFolder& folder) {
  const std::vector<std::int32_t>& columns = plan.columns();
  TableFile<PeakRow> file(folder, "peaks");
  Findings findings{{.state = {.before = plan.span().before, .width = plan.span().width},
                     .ids = {columns.begin(), columns.end()},
                     .columns = columns},
                    Activity(plan.recording(), plan.range)};
  std::optional<Templates<Space>> templates;
  if (!columns.empty())
    templates.emplace(context, plan.channels(), plan.detector.neighbours, plan.span());
  findings.faults =
      find_spikes(session, context, plan, thresholds, [&](const Batch<Space>& batch) {
        const auto peaks = download(context, batch.spikes);
        // Each channel is a unit. A card adds to them while the peaks are written.
        batch.add_to(context, *templates, {batch.spikes.channels, batch.spikes.capacity});
        take_peaks(peaks, columns, file, findings.activity);
      }).faults;
  if (templates) findings.templates.state = templates->state(context);
  file.close();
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

}  // namespace

template <class Space>
Summary detect(Context<Space>& context, const DetectPlan& plan,
               const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
               const Observer& observer) {
  return in_callers_words(observer, [&] {
    Session session("detect", plan, plan.options.run, observer, {history_memory(plan)});
    std::optional<Thresholds> thresholds;
    return session.summary(session.on(context, [&](Context<Space>&) {
      if (!thresholds) thresholds = thresholds_for(session, context, plan);
      return find_spikes(session, context, plan, *thresholds,
                         [&](const Batch<Space>& batch) {
                           session.mark_delivered();
                           sink(batch);
                         })
          .spikes;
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
    ResultFolder folder =
        session.claim_folder(output, {plan.options.noise, plan.options.processing.exclude},
                             files_for(plan.detector.preprocess));
    session.choose_device();
    const Thresholds thresholds = session.step(
        "noise_s", [&](auto& context) { return thresholds_for(session, context, plan); });
    const Findings findings = session.step("detect_s", [&](auto& context) {
      return write_peaks(session, context, plan, thresholds, folder);
    });

    const io::Recording& recording = plan.recording();
    session.record().counts.set("peaks", findings.activity.total());
    io::write_npy(folder / "noise.npy", thresholds.noise);
    write_blanked(folder, findings.faults);
    write_template_files(folder, findings.templates, Slots::own_channels, recording.column_count(),
                         observer);
    write_report(folder / "report.html", {recording, session.record(), thresholds.noise,
                                          findings.activity, findings.templates, Units::channels});
    return session.finish(folder, findings.activity.total());
  });
}

#define SPIKEFRONT_INSTANTIATE(Space)                         \
  template Summary detect(Context<Space>&, const DetectPlan&, \
                          const std::function<void(const Batch<Space>&)>&, const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
