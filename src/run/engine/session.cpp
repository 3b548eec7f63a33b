#include "run/engine/session.hpp"

#include <fmt/format.h>
#include <tbb/info.h>

#include <algorithm>
#include <utility>

#include "run/base/files.hpp"
#include "run/base/text.hpp"
#include "run/base/units.hpp"
#include "run/source/feed.hpp"
#include "support/instances.hpp"
#include "support/limits.hpp"

namespace spikefront::run {
namespace {

/// Values in a chunk: about 1 s of 384 channels on a CPU, and 3 s on a card, whose filter needs
/// that much to occupy it.
constexpr std::int64_t cpu_chunk_values = 11'000'000;
constexpr std::int64_t gpu_chunk_values = 36'000'000;

/// Shorter chunks save little, because the filter holds about this much in any case.
constexpr std::int64_t least_useful_chunk = 2048;

NamedValues describe_input(const Input& input) {
  const io::Recording& recording = *input.recording;
  NamedValues values;
  values.set("path", input.path.string());
  values.set("file", recording.file.string());
  if (!recording.parts.empty()) values.set("joined_files", std::ssize(recording.parts));
  values.set("format", std::string(to_string(recording.format)));
  values.set("columns", std::int64_t{recording.column_count()});
  values.set("sample_rate", recording.sample_rate);
  values.set("samples", recording.samples);
  values.set("dtype", std::string(to_string(recording.dtype)));
  values.set("header_bytes", recording.header_bytes);
  values.set("preprocessed", recording.preprocessed);
  values.set("probe", input.open.probe.empty() ? NamedValues::Value{} : input.open.probe);
  return values;
}

/// A plan may have been changed by hand.
void check(const Plan& plan) {
  require(plan.input.recording && plan.input.frames,
          "the plan has no input: make it with plan_*()");
  const io::Recording& recording = plan.recording();
  require(plan.range == plan.range.within({0, recording.samples}),
          "the plan's range, [{}, {}), is not within the recording's {} samples", plan.range.start,
          plan.range.stop, recording.samples);
  require(plan.offsets.empty() || plan.offsets.size() == recording.columns.size(),
          "the plan has {} offsets for {} columns", plan.offsets.size(), recording.columns.size());
}

/// Says why not if `choice` is not to have a card, or nothing if it asks for the CPU.
GpuStatus status_for(const DeviceChoice& choice) {
  if (choice.kind == DeviceChoice::Kind::cpu) return {};
  require(choice.index >= 0, "--device names card {}, but cards count from 0", choice.index);
  GpuStatus status = gpu_status(choice.index);
  if (status.usable || choice.kind == DeviceChoice::Kind::automatic) return status;
  throw Error(
      fmt::format("--device cuda:{} cannot be used: {}. --device cpu gives the same results",
                  choice.index, status.description));
}

}  // namespace

std::optional<int> card_for(const DeviceChoice& choice, const Observer& observer) {
  const bool usable = in_callers_words(observer, [&] { return status_for(choice).usable; });
  return usable ? std::optional(choice.index) : std::nullopt;
}

int threads_for(int wanted) {
  require(wanted >= 0, "--threads is {}, but must not be negative", wanted);
  return wanted == 0 ? detail::usable_cores() : std::min(wanted, tbb::info::default_concurrency());
}

void commit_result(ResultFolder& folder, RunRecord& record, double seconds, double recorded,
                   const Observer& observer) {
  record.timings.set("total_s", seconds);
  record.timings.set("times_real_time", recorded / seconds);
  record.files = folder.names();
  write_text(folder / record_name, to_json(record));
  folder.commit(observer);
}

Session::Session(std::string_view command, const Plan& plan, const RunOptions& options,
                 const Observer& observer, std::vector<MemoryNeed> needs)
    : plan_(plan),
      options_(options),
      observer_(observer),
      needs_(std::move(needs)),
      threads_(threads_for(options.threads)) {
  check(plan);
  record_.command = command;
  record_.input = describe_input(plan.input);
  record_.gaps = plan.recording().gaps;
  record_.parts = plan.recording().parts;
  record_.warnings = lasting_warnings_ = plan.warnings;
  record_.settings.set("start_sample", plan.range.start);
  record_.settings.set("stop_sample", plan.range.stop);
  if (const auto& part = options.part) {
    record_.settings.set("part", fmt::format("{}/{}", part->index, part->count));
  }
  record_.timings.set("plan_s", plan.seconds);
  record_.counts.set("samples", plan.range.size());
}

void Session::note(std::string_view text) const {
  if (observer_.note) observer_.note(text);
}

ResultFolder Session::claim_folder(const Output& output,
                                   std::vector<std::filesystem::path> more_inputs,
                                   const OptionalFiles& extras) {
  const io::Recording& recording = plan_.recording();
  std::vector<std::filesystem::path> inputs = std::move(more_inputs);
  inputs.push_back(recording.file);
  for (const io::Part& part : recording.parts) inputs.push_back(part.file);
  inputs.insert(inputs.end(), recording.metadata_files.begin(), recording.metadata_files.end());
  return {output, record_.command, std::move(inputs), warner(), extras};
}

void Session::choose_device() {
  const StepTimer timer(record_, "device_s");
  const GpuStatus status = status_for(options_.device);
  if (!status.usable) return use_cpu(status.description);
  use_card(options_.device.index);
  record_.device.set("kind", "cuda");
  record_.device.set("index", std::int64_t{*card_});
  record_.device.set("name", status.description);
  note(fmt::format("Device: cuda:{}, {}", *card_, status.description));
}

void Session::use_card(int card) {
  card_ = card;
  cpu_ = &own_cpu_.emplace(HostOptions{.threads = std::min(threads_, most_uploaders)});
  choose_chunk();
}

void Session::use_cpu(const std::string& reason) {
  card_.reset();
  pinned_ = {};
  cpu_ = &own_cpu_.emplace(HostOptions{.threads = threads_});
  choose_chunk();
  record_.device = {};
  record_.device.set("kind", "cpu");
  record_.device.set("name", cpu_->name());
  if (!reason.empty()) record_.device.set("why_not_cuda", reason);
  note(fmt::format("Device: cpu, {}, {}{}", cpu_->name(), counted(threads_, "thread"),
                   reason.empty() ? "" : " (no GPU is used: " + reason + ")"));
}

void Session::choose_chunk() {
  const io::Recording& recording = plan_.recording();
  const std::int64_t usual =
      (card_ ? gpu_chunk_values : cpu_chunk_values) / recording.column_count();
  const std::int64_t wanted = options_.chunk_ms
                                  ? ms_to_samples(*options_.chunk_ms, recording.sample_rate)
                                  : std::max(usual, least_useful_chunk);
  const std::int64_t useful =
      std::min(plan_.range.size() + 8 * least_useful_chunk, recording.samples);
  chunk_frames_ = std::max<std::int64_t>(std::min(wanted, useful), 1);
  if (!card_) require_memory(needs_with_chunks());
}

std::vector<MemoryNeed> Session::needs_with_chunks() const {
  // Two chunks of input, the filter's share of it, and the filtered traces.
  const io::Recording& recording = plan_.recording();
  const double bytes_per_value = io::size_of(recording.dtype) == 2 ? 10 : 16;
  std::vector<MemoryNeed> needs = needs_;
  needs.push_back({bytes_per_value * static_cast<double>(chunk_frames_) * recording.column_count(),
                   fmt::format("chunks of {}", counted(chunk_frames_, "sample")),
                   "give a smaller --chunk-ms, or fewer --threads"});
  needs.push_back(piece_memory(plan_, threads_));
  return needs;
}

void Session::explain_shortage(std::string_view failure) const {
  const std::vector<MemoryNeed> needs = needs_with_chunks();
  const auto& [bytes, what, remedy] = largest_of(needs);
  throw OutOfMemory(fmt::format("{}. Most memory, {}, goes to {}: {}", failure,
                                readable_size(bytes), what, remedy));
}

void Session::pin(Context<Device>& context) {
  if (pinned_.size() == 0) pinned_ = {context, cpu().threads() * upload_bytes};
}

bool Session::shorten_chunks() {
  stop_if_cancelled(observer_);
  if (chunk_frames_ <= least_useful_chunk) return false;
  chunk_frames_ = std::max(chunk_frames_ / 4, least_useful_chunk);
  // Not among the run's warnings: those go into the report, which no device may change.
  if (observer_.warning) {
    observer_.warning(fmt::format("the GPU is short of memory, so chunks are cut to {}",
                                  counted(chunk_frames_, "sample")));
  }
  return true;
}

void Session::leave_card(const OutOfMemory& error) {
  const std::string reason = fmt::format("the GPU has too little free memory: {}", error.what());
  if (options_.device.kind == DeviceChoice::Kind::automatic) return use_cpu(reason);
  explain_shortage(reason + ". Free some, or pass --device cpu, which gives the same results");
}

template <class T, class Space>
void Session::stream(Context<Space>& context, Frames<T> source, SampleRange frames,
                     const detail::Given<std::function<void(Traces<const T, Space>)>>& use) {
  frames = frames.within({0, plan_.recording().samples});
  Progress progress{0, frames.size(), plan_.recording().sample_rate};
  if (observer_.progress) observer_.progress(progress);
  Feed<T, Space> feed(context, cpu(), std::move(source), pinned(), observer_);
  feed.for_each_chunk(frames, chunk_frames_, [&](Traces<const T, Space> chunk) {
    use(chunk);
    progress.done += chunk.samples;
    if (observer_.progress) observer_.progress(progress);
  });
}

Summary Session::summary(std::int64_t count) const {
  return {count, plan_.seconds + stopwatch_.seconds(), record_.warnings};
}

Summary Session::finish(ResultFolder& folder, std::int64_t count) {
  Summary result = summary(count);
  const double recorded = static_cast<double>(plan_.range.size()) / plan_.recording().sample_rate;
  record_.device.set("threads", std::int64_t{threads_});
  record_.device.set("chunk_samples", chunk_frames_);
  commit_result(folder, record_, result.seconds, recorded, observer_);
  return result;
}

template <class T, class Space>
using Use = std::function<void(Traces<const T, Space>)>;

#define SPIKEFRONT_INSTANTIATE(T, Space) \
  template void Session::stream(Context<Space>&, Frames<T>, SampleRange, const Use<T, Space>&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
