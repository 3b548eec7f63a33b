#include "spikefront/run/templates.hpp"

#include <algorithm>
#include <utility>

#include "run/base/text.hpp"
#include "run/commands/merge/notes.hpp"
#include "run/commands/sorted_spikes.hpp"
#include "run/engine/noise_levels.hpp"
#include "run/engine/pass.hpp"
#include "run/engine/session.hpp"
#include "run/plan/planning.hpp"
#include "run/plan/processing.hpp"
#include "run/quality/assessment.hpp"
#include "run/quality/excerpt_picker.hpp"
#include "run/report/report.hpp"
#include "run/result/template_files.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "spikefront/stream/templates.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

void keep_spikes_in(SampleRange range, io::Sorting& sorting) {
  const auto keep = [&](auto& values, std::int64_t first, std::int64_t end) {
    values.erase(values.begin() + end, values.end());
    values.erase(values.begin(), values.begin() + first);
  };
  const auto first =
      std::ranges::lower_bound(sorting.samples, range.start) - sorting.samples.begin();
  const auto end = std::ranges::lower_bound(sorting.samples, range.stop) - sorting.samples.begin();
  keep(sorting.samples, first, end);
  keep(sorting.labels, first, end);
}

MemoryNeed memory_of(const TemplatesPlan& plan) {
  const auto channels = static_cast<double>(plan.preprocess.columns.size());
  // The traces of one waveform stay in view, in a window that grows by half as it fills.
  const double units = static_cast<double>(plan.sorting.unit_ids.size()) + 0.5;
  return template_memory(units * channels, plan.recording().column_count(), plan.span.width,
                         "give a smaller --before-ms or --after-ms, or fewer units");
}

void check_spikes_are_in_range(const TemplatesPlan& plan) {
  const std::vector<std::int64_t>& samples = plan.sorting.samples;
  require(samples.empty() ||
              (plan.range.contains(samples.front()) && plan.range.contains(samples.back())),
          "the plan's sorting has spikes outside its range");
}

std::int64_t blanked_spikes(const io::Sorting& sorting, const PassFaults& faults) {
  std::int64_t count = 0;
  for (const Blanked& stretch : faults.blanked) {
    count += std::ranges::lower_bound(sorting.samples, stretch.range.stop) -
             std::ranges::lower_bound(sorting.samples, stretch.range.start);
  }
  return count;
}

struct Averaged {
  TemplateState<double> state;
  PassFaults faults;
};

/// `picker` may be null.
template <class Space>
Averaged accumulate(Session& session, Context<Space>& context, const TemplatesPlan& plan,
                    ExcerptPicker* picker) {
  check_spikes_are_in_range(plan);
  const io::Recording& recording = plan.recording();
  const TemplateOptions& span = plan.span;
  // Waveforms reach past the ends of the range, so only the recording's own ends are edges.
  const SampleRange needed =
      SampleRange{plan.range.start - span.before, plan.range.stop + span.width - span.before}
          .within({0, recording.samples});
  return with_frame_type(recording, [&]<class In>(In) {
    Preprocessor<In, Space> preprocessor(context, recording.column_count(), session.chunk_frames(),
                                         plan.preprocess, needed);
    const auto units = static_cast<int>(plan.sorting.unit_ids.size());
    TemplateStream<float, Space> stream(context, {context, preprocessor.channels(), units, span},
                                        needed.start);
    stream.expect(plan.sorting.samples, plan.sorting.labels);
    if (picker) *picker = ExcerptPicker(plan, plan.preprocess.columns);
    const auto take = [&](Traces<const float, Space> traces) {
      stream.push_checked(context, traces);
      if (picker) picker->take(context, traces);
    };
    PassFaults faults = pass_through(session, context, preprocessor, plan.options.processing,
                                     plan.preprocess, take);
    stream.finish(context);
    return Averaged{stream.templates().state(context), std::move(faults)};
  });
}

void write_sorted_spikes(const ResultFolder& folder, const io::Sorting& sorting) {
  constexpr std::size_t batch = 1 << 14;
  io::NpyWriter file(folder / sorted_spikes_name, SortedSpike::type());
  std::vector<SortedSpike> spikes;
  for (std::size_t i = 0; i < sorting.samples.size(); ++i) {
    spikes.push_back({sorting.samples[i], sorting.labels[i]});
    if (spikes.size() == batch) file.append(std::exchange(spikes, {}));
  }
  file.append(spikes);
  file.close();
}

void record_settings(RunRecord& record, const TemplatesPlan& plan) {
  record_band(record.settings, plan.preprocess.band);
  record_span(record.settings, plan.options.span, plan.span);
  record.settings.set("edges", plan.span.edges == Edges::skip ? "skip" : "repeat");
  record.settings.set("flat_columns", plan.flat_columns);
  record_channels(record, plan, plan.preprocess, plan.options.processing);
  record.input.set("sorting", plan.options.sorting.string());
}

}  // namespace

TemplatesPlan plan_templates(const Input& input, const TemplatesOptions& options,
                             const Observer& observer) {
  return in_callers_words(observer, [&] {
    require(!options.sorting.empty(), "--sorting is empty, but must name a phy or Kilosort folder");
    const Stopwatch stopwatch;
    TemplatesPlan plan;
    plan.options = options;
    const Warner warn(observer, plan.warnings);
    open_plan(plan, input, options.run, warn);
    require_spike_band(plan.recording());
    plan.span = resolve_span(options.span, plan.recording().sample_rate);
    plan.span.edges = options.edges;
    plan.preprocess = plan_processing(plan, options.processing, options.run.threads, warn);
    plan.sorting = io::read_sorting(options.sorting, plan.recording());
    for (const std::string& warning : plan.sorting.warnings) warn(warning);
    keep_spikes_in(plan.range, plan.sorting);
    require_memory({memory_of(plan)});
    plan.seconds = stopwatch.seconds();
    return plan;
  });
}

template <class Space>
TemplateState<double> templates(Context<Space>& context, const TemplatesPlan& plan,
                                const Observer& observer) {
  return in_callers_words(observer, [&] {
    Session session("templates", plan, plan.options.run, observer, {memory_of(plan)});
    Averaged averaged = session.on(
        context, [&](Context<Space>&) { return accumulate(session, context, plan, nullptr); });
    count_spikes(averaged.state, blanked_spikes(plan.sorting, averaged.faults), session.warner());
    return std::move(averaged.state);
  });
}

Summary templates(const TemplatesPlan& plan, const Output& output, const Observer& observer) {
  return in_callers_words(observer, [&] {
    Session session("templates", plan, plan.options.run, observer, {memory_of(plan)});
    record_settings(session.record(), plan);
    std::vector<std::filesystem::path> inputs = plan.sorting.files;
    inputs.push_back(plan.options.processing.exclude);
    OptionalFiles files = files_for(plan.preprocess);
    if (is_for_merge(plan, plan.options.run)) add_merge_notes(files);
    ResultFolder folder = session.claim_folder(output, inputs, files);
    session.choose_device();
    const std::vector<float> noise = session.fit(
        [&](auto& context) { return measure_noise_levels(session, context, plan.preprocess); });
    ExcerptPicker picker(plan, plan.preprocess.columns);
    auto [state, faults] = session.step(
        "templates_s", [&](auto& context) { return accumulate(session, context, plan, &picker); });
    const UnitTemplates result{std::move(state), plan.sorting.unit_ids, plan.preprocess.columns};

    const std::int64_t blanked = blanked_spikes(plan.sorting, faults);
    const std::int64_t added = count_spikes(result.state, blanked, session.warner());
    NamedValues& counts = session.record().counts;
    counts.set("units", std::ssize(result.ids));
    counts.set("spikes", added);
    counts.set("skipped_negative_id", plan.sorting.skipped_negative);
    counts.set("skipped_outside", plan.sorting.skipped_outside);
    counts.set("skipped_at_edges", result.state.skips.spikes);

    const io::Recording& recording = plan.recording();
    write_template_files(folder, result, Slots::all_columns, recording.column_count(), observer);
    write_blanked(folder, faults);
    SortedActivity sorted(recording, plan.range, result);
    for (std::size_t i = 0; i < plan.sorting.samples.size(); ++i) {
      sorted.add(plan.sorting.samples[i], plan.sorting.labels[i]);
    }
    const Quality quality = quality_of(plan, plan.preprocess, faults);
    const Excerpts excerpts = picker.excerpts(quality);
    write_report(session.cpu(), folder / "report.html",
                 {recording, session.record(), noise, sorted.activity(), result, Units::sorted,
                  quality, excerpts});
    if (folder.wants(notes_name)) {
      MergeNotes notes =
          notes_on(session, plan.preprocess, noise, faults, excerpts, plan.sorting.files);
      notes.blanked_spikes = blanked;
      write_notes(folder, notes);
      write_sorted_spikes(folder, plan.sorting);
    }
    return session.finish(folder, added);
  });
}

#define SPIKEFRONT_INSTANTIATE(Space) \
  template TemplateState<double> templates(Context<Space>&, const TemplatesPlan&, const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
