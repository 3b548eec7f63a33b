#include "spikefront/run/templates.hpp"

#include <algorithm>
#include <utility>

#include "run/commands/findings.hpp"
#include "run/engine/fits.hpp"
#include "run/engine/pass.hpp"
#include "run/plan/drift.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "spikefront/stream/templates.hpp"
#include "support/instances.hpp"
#include "support/intervals.hpp"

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
                         fmt::format("give a smaller {} or {}, or fewer units", "before_ms"_option,
                                     "after_ms"_option));
}

void check_spikes_are_in_range(const TemplatesPlan& plan) {
  const std::vector<std::int64_t>& samples = plan.sorting.samples;
  require(samples.empty() ||
              (plan.range.contains(samples.front()) && plan.range.contains(samples.back())),
          "the plan's sorting has spikes outside its range");
}

struct Averaged {
  TemplateState<double> state{};
  Quality quality{};
  std::vector<bool> is_blanked{};  ///< For each spike. Its zeros would have shrunk a mean.

  std::int64_t blanked_spikes() const { return std::ranges::count(is_blanked, true); }
};

/// Announces the spikes up to `stop` that are not blanked, and notes which those are. A fault that
/// is found has margins, but an excluded interval has none, so no waveform may reach into one.
template <class Space>
void expect_up_to(std::int64_t stop, const TemplatesPlan& plan, const Quality& quality,
                  TemplateStream<float, Space>& stream, std::vector<bool>& is_blanked) {
  const io::Sorting& sorting = plan.sorting;
  io::Sorting kept;
  for (auto i = is_blanked.size(); i < sorting.samples.size() && sorting.samples[i] < stop; ++i) {
    const std::int64_t first = sorting.samples[i] - plan.span.before;
    is_blanked.push_back(quality.is_blanked(sorting.samples[i]) ||
                         detail::meets(plan.excluded, {first, first + plan.span.width}));
    if (is_blanked.back()) continue;
    kept.samples.push_back(sorting.samples[i]);
    kept.labels.push_back(sorting.labels[i]);
  }
  stream.expect(kept.samples, kept.labels);
}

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

    if (picker) *picker = ExcerptPicker(plan, plan.preprocess.columns);
    Averaged averaged;
    const auto take = [&](Traces<const float, Space> traces, const Quality& quality) {
      if (traces.samples > 0)
        expect_up_to(traces.range().stop, plan, quality, stream, averaged.is_blanked);
      stream.push(context, traces);
      if (picker) picker->take(context, traces);
    };
    averaged.quality = pass_through(session, context, preprocessor, plan.preprocess, take);
    stream.finish(context);
    averaged.state = stream.templates().state(context);
    return averaged;
  });
}

}  // namespace

TemplatesPlan plan_templates(const Input& input, const TemplatesOptions& options,
                             const Observer& observer) {
  return make_plan<TemplatesPlan>(
      input, options, observer, [&](TemplatesPlan& plan, const Warner& warn) {
        require_spike_band(plan.recording());
        plan.span = resolve_span(options.span, plan.recording().sample_rate);
        plan.span.edges = options.edges;
        plan.preprocess = plan_processing(plan, options.processing, options.run.threads, warn);
        require_channels(plan, plan.preprocess);
        resolve_motion(plan, options.processing, plan.preprocess.columns, plan.preprocess, warn);
        plan.sorting = io::read_sorting(options.sorting, plan.recording());
        for (const std::string& warning : plan.sorting.warnings) warn(warning);
        keep_spikes_in(plan.range, plan.sorting);
        require_memory({memory_of(plan)});
      });
}

template <class Space>
TemplateState<double> templates(Context<Space>& context, const TemplatesPlan& plan,
                                const Observer& observer) {
  Session session("templates", plan, observer);
  session.will_need(memory_of(plan));
  Averaged averaged = session.on(
      context, [&](Context<Space>&) { return accumulate(session, context, plan, nullptr); });
  count_spikes(averaged.state, averaged.blanked_spikes(), session.warner());
  return std::move(averaged.state);
}

Summary templates(const TemplatesPlan& plan, const Output& output, const Observer& observer) {
  Session session("templates", plan, observer);
  session.will_need(memory_of(plan));
  session.record_processing(plan.preprocess, plan.options.processing);
  session.record_time("before", plan.span.before);
  session.record_time("after", plan.span.width - plan.span.before);
  session.record_edits({plan.preprocess}, {as_planned(plan).preprocess});
  RunRecord& record = session.record();
  record["settings"]["edges"] = word_for(plan.span.edges);
  record["input"]["sorting"] = plan.options.sorting.string();
  std::vector<std::filesystem::path> inputs = plan.sorting.files;
  inputs.push_back(plan.options.processing.exclude);
  ResultFolder folder =
      session.claim_folder(output, inputs, optional_files(session, plan.preprocess));
  session.choose_device();
  const std::vector<float> noise = session.fit(
      [&](auto& context) { return measure_noise_levels(session, context, plan.preprocess); });
  ExcerptPicker picker(plan, plan.preprocess.columns);
  Averaged averaged = session.step(
      "templates_s", [&](auto& context) { return accumulate(session, context, plan, &picker); });
  const UnitTemplates result{std::move(averaged.state), plan.sorting.unit_ids,
                             plan.preprocess.columns};

  MergeNotes notes = notes_on(session, folder, plan.preprocess, noise, averaged.quality,
                              picker.excerpts(averaged.quality), plan.sorting.files);
  notes.blanked_spikes = averaged.blanked_spikes();
  const std::int64_t added = count_spikes(result.state, notes.blanked_spikes, session.warner());
  record["counts"].update({{"units", result.ids.size()},
                           {"spikes", added},
                           {"skipped_negative_id", plan.sorting.skipped_negative},
                           {"skipped_outside", plan.sorting.skipped_outside},
                           {"skipped_at_edges", result.state.skips.spikes}});
  SortedSpikes sorted(folder, plan.recording(), plan.range, result);
  for (std::size_t i = 0; i < plan.sorting.samples.size(); ++i) {
    if (!averaged.is_blanked.at(i)) sorted.add({plan.sorting.samples[i], plan.sorting.labels[i]});
  }
  write_findings(session.cpu(), folder, record, session.warner(), notes, result, sorted.close());
  return session.finish(folder, added);
}

#define SPIKEFRONT_INSTANTIATE(Space) \
  template TemplateState<double> templates(Context<Space>&, const TemplatesPlan&, const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
