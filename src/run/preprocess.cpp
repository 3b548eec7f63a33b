#include "spikefront/run/preprocess.hpp"

#include <algorithm>

#include "run/glimpses.hpp"
#include "run/planning.hpp"
#include "run/processing.hpp"
#include "run/session.hpp"
#include "run/text.hpp"
#include "run/traces_file.hpp"
#include "spikefront/convert.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "stream/instances.hpp"

namespace spikefront::run {
namespace {

/// Only gains that differ bear on the reference. Leaving out the others saves two roundings.
PreprocessOptions without_common_gain(PreprocessOptions processing) {
  if (has_common_gain(processing) || !processing.reference) {
    processing.gains.assign(processing.columns.size(), 1);
  }
  return processing;
}

/// The output stays in the input's unit, which for floats may be far larger than their signal.
void warn_of_rounding_away(const PreprocessPlan& plan, const Warner& warn) {
  const io::Dtype dtype = plan.recording().dtype;
  if (dtype != io::Dtype::float32 && dtype != io::Dtype::float64) return;
  const std::vector<ColumnLook> looks = look_at_columns(plan);
  std::vector<std::int32_t> small;
  std::ranges::copy_if(plan.preprocess.columns, std::back_inserter(small), [&](int column) {
    return looks[column].step > 0 && looks[column].step < 1;
  });
  if (small.empty()) return;
  warn(columns_are(small) +
       " stored in so large a unit that int16 rounds much of the signal to zero: pass --out-dtype "
       "float32");
}

template <class Space>
void stream_traces(Session& session, Context<Space>& context, const PreprocessOptions& processing,
                   const detail::Given<std::function<void(Traces<const float, Space>)>>& sink) {
  const Plan& plan = session.plan();
  const auto take = [&](Traces<const float, Space> traces) {
    if (traces.samples > 0) sink(traces);
  };
  with_frame_type(plan.recording(), [&]<class In>(In) {
    Preprocessor<In, Space> preprocessor(context, plan.recording().column_count(),
                                         session.chunk_frames(), processing, plan.range);
    session.stream_columns<In>(
        context, processing.columns, preprocessor.input_range(),
        [&](auto chunk) { take(preprocessor.push_checked(context, chunk)); });
    take(preprocessor.finish(context));
    context.wait();
  });
}

template <class Out, class Space>
void write_traces(Session& session, Context<Space>& context, const PreprocessOptions& processing,
                  const ResultFolder& folder) {
  const int columns = session.plan().recording().column_count();
  std::vector<std::int32_t> channel_of(columns, -1);
  std::vector<float> to_counts(columns, 1);
  for (int channel = 0; channel < std::ssize(processing.columns); ++channel) {
    channel_of[processing.columns[channel]] = channel;
    to_counts[processing.columns[channel]] = static_cast<float>(1 / processing.gains.at(channel));
  }
  const auto channels = upload(context, channel_of);
  const auto gains = upload(context, to_counts);

  constexpr std::int64_t outbox_values = 1 << 22;
  const std::int64_t outbox_frames = outbox_values / columns;
  Buffer<Out, Space> converted(context, outbox_values);
  Buffer<Out, Host> downloaded(context, std::same_as<Space, Device> ? outbox_values : 0);
  TracesFile<Out> file(session, folder);
  stream_traces(session, context, processing, [&](Traces<const float, Space> traces) {
    for (auto first = traces.range().start; first < traces.range().stop; first += outbox_frames) {
      const auto part = traces.slice({first, first + outbox_frames});
      const auto frames = time_major<Space>(converted.data(), columns, part.samples);
      convert(context, part, frames, {.columns = channels, .gains = gains});
      if constexpr (std::same_as<Space, Device>) {
        const auto on_host = time_major<Host>(downloaded.data(), columns, part.samples);
        copy(context, frames, on_host);
        context.wait();
        file.write(on_host.starting_at(first));
      } else {
        file.write(frames.starting_at(first));
      }
    }
  });
  file.close();
}

io::Recording describe_output(const PreprocessPlan& plan) {
  const io::Recording& input = plan.recording();
  io::Recording output{.file = "traces.bin",
                       .sample_rate = input.sample_rate,
                       .samples = plan.range.size(),
                       .dtype = plan.options.out_dtype,
                       .preprocessed = plan.preprocess.band || input.has_applied(io::Step::filter),
                       .columns = input.columns,
                       .lf_band = input.lf_band};
  output.first_sample = input.first_sample + plan.range.start;
  std::vector<io::Step>& steps = output.steps.emplace();
  if (output.preprocessed) steps.push_back(io::Step::filter);
  if (plan.preprocess.reference || input.has_applied(io::Step::reference)) {
    steps.push_back(io::Step::reference);
  }
  for (int column = 0; column < output.column_count(); ++column) {
    if (output.columns[column].kind != io::Kind::neural) continue;
    output.columns[column].good = std::ranges::binary_search(plan.preprocess.columns, column);
  }
  return output;
}

void check_out_dtype(io::Dtype dtype) {
  require(dtype == io::Dtype::float32 || dtype == io::Dtype::int16,
          "--out-dtype is {}, but must be float32 or int16", to_string(dtype));
}

}  // namespace

PreprocessPlan plan_preprocess(const Input& input, const TracesOptions& options,
                               const Observer& observer) {
  return in_callers_words(observer, [&] {
    check_out_dtype(options.out_dtype);
    PreprocessPlan plan;
    plan.options = options;
    const Warner warn(observer, plan.warnings);
    open_plan(plan, input, options.run, warn);
    plan.preprocess = plan_processing(plan, options.processing, warn);
    if (options.out_dtype == io::Dtype::int16) warn_of_rounding_away(plan, warn);
    return plan;
  });
}

template <class Space>
Summary preprocess(Context<Space>& context, const PreprocessPlan& plan,
                   const detail::Given<std::function<void(Traces<const float, Space>)>>& sink,
                   const Observer& observer) {
  return in_callers_words(observer, [&] {
    Session session("preprocess", plan, plan.options.run, observer);
    session.on(context, [&](Context<Space>&) {
      stream_traces(session, context, plan.preprocess, [&](Traces<const float, Space> traces) {
        session.mark_delivered();
        sink(traces);
      });
    });
    return session.summary(plan.range.size());
  });
}

Summary preprocess(const PreprocessPlan& plan, const Output& output, const Observer& observer) {
  return in_callers_words(observer, [&] {
    check_out_dtype(plan.options.out_dtype);
    Session session("preprocess", plan, plan.options.run, observer);
    RunRecord& record = session.record();
    record_band(record.settings, plan.preprocess.band);
    record.settings.set("flat_columns", plan.flat_columns);
    record_channels(record, plan.recording(), plan.preprocess, plan.options.processing);
    record.settings.set("out_dtype", std::string(to_string(plan.options.out_dtype)));
    record.amplitude_unit = "counts";

    const io::Recording written = describe_output(plan);
    ResultFolder folder = session.claim_folder(output);
    folder.require_space(static_cast<double>(written.samples) *
                         static_cast<double>(written.frame_bytes()));
    session.choose_device();
    const PreprocessOptions processing = without_common_gain(plan.preprocess);
    session.step("preprocess_s", [&](auto& context) {
      return written.dtype == io::Dtype::int16
                 ? write_traces<std::int16_t>(session, context, processing, folder)
                 : write_traces<float>(session, context, processing, folder);
    });
    write_text(folder / "recording.json", io::to_json(written));
    return session.finish(folder, written.samples);
  });
}

#define SPIKEFRONT_INSTANTIATE(Space)                                                 \
  template Summary preprocess(Context<Space>&, const PreprocessPlan&,                 \
                              const std::function<void(Traces<const float, Space>)>&, \
                              const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
