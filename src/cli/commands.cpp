#include "commands.hpp"

#include <fmt/format.h>

#include <thread>

#include "console.hpp"
#include "interrupt.hpp"
#include "run/base/text.hpp"

namespace spikefront::cli {
namespace {

using run::counted;
using run::readable_size;
using run::readable_time;

/// The terminal's side of a run.
class Terminal {
 public:
  explicit Terminal(bool quiet) : quiet_(quiet), bar_(quiet) {}

  run::Observer observer() {
    return {
        .warning = [this](std::string_view text) { bar_.wipe(), print_warning(text); },
        .note = [this](std::string_view text) { note(text); },
        .progress = [this](const run::Progress& progress) { bar_.show(progress); },
        .cancelled = was_interrupted,
        .option_name = [](std::string_view flag, std::string_view) { return std::string(flag); }};
  }

  void note(std::string_view text) {
    bar_.wipe();
    if (!quiet_) print_note(text);
  }

  void conclude(std::string_view outcome, const run::Plan& plan, const run::Summary& summary,
                const run::Output& output, std::string_view to_open = "") {
    const double seconds = static_cast<double>(plan.range.size()) / plan.recording().sample_rate;
    note(outcome);
    note(fmt::format("Took {} for {} of recording, {:.1f} times real time.",
                     readable_time(summary.seconds), readable_time(seconds),
                     seconds / summary.seconds));
    point_to(output, to_open);
  }

  void point_to(const run::Output& output, std::string_view to_open) {
    note(fmt::format("Results are in {}{}", output.folder.string(),
                     to_open.empty() ? "" : "; open " + (output.folder / to_open).string()));
  }

 private:
  bool quiet_;
  ProgressBar bar_;
};

/// A card takes as long to wake as the CPU to judge the channels, so the two go together.
std::jthread wake_card(const run::DeviceChoice& device) {
  if (device.kind == run::DeviceChoice::Kind::cpu) return {};
  return std::jthread([index = device.index] { static_cast<void>(gpu_status(index)); });
}

std::string size_of(const run::Plan& plan, io::Dtype dtype) {
  return readable_size(static_cast<double>(plan.range.size()) * plan.recording().column_count() *
                       io::size_of(dtype));
}

}  // namespace

void detect(const Request<run::DetectOptions>& request) {
  Terminal terminal(request.quiet);
  const std::jthread waking = wake_card(request.options.run.device);
  const auto plan = run::plan_detect(request.input, request.options, terminal.observer());
  const auto summary = run::detect(plan, request.output, terminal.observer());
  terminal.conclude(fmt::format("Found {} on {}.", counted(summary.count, "spike"),
                                counted(plan.channels(), "good channel")),
                    plan, summary, request.output, "report.html");
}

void templates(const Request<run::TemplatesOptions>& request) {
  Terminal terminal(request.quiet);
  const std::jthread waking = wake_card(request.options.run.device);
  const auto plan = run::plan_templates(request.input, request.options, terminal.observer());
  const auto summary = run::templates(plan, request.output, terminal.observer());
  terminal.conclude(fmt::format("Averaged {} of {}.", counted(summary.count, "spike"),
                                counted(std::ssize(plan.sorting.unit_ids), "unit")),
                    plan, summary, request.output, "report.html");
}

void merge(const MergeRequest& request) {
  Terminal terminal(request.quiet);
  const auto summary = run::merge(request.folders, request.output, terminal.observer());
  terminal.note(fmt::format("Merged {} of {} in {}.", counted(summary.count, "spike"),
                            counted(std::ssize(request.folders), "range"),
                            readable_time(summary.seconds)));
  const bool has_report = std::filesystem::exists(request.output.folder / "report.html");
  terminal.point_to(request.output, has_report ? "report.html" : "");
}

void events(const Request<run::EventsOptions>& request) {
  Terminal terminal(request.quiet);
  const auto plan = run::plan_events(request.input, request.options, terminal.observer());
  const auto summary = run::events(plan, request.output, terminal.observer());
  terminal.conclude(fmt::format("Found {} on {}.", counted(summary.count, "event"),
                                counted(std::ssize(plan.columns), "channel")),
                    plan, summary, request.output);
}

void preprocess(const Request<run::TracesOptions>& request) {
  Terminal terminal(request.quiet);
  const std::jthread waking = wake_card(request.options.run.device);
  const auto plan = run::plan_preprocess(request.input, request.options, terminal.observer());
  const auto summary = run::preprocess(plan, request.output, terminal.observer());
  terminal.conclude(
      fmt::format("Wrote {} of {}, {} of them processed.", size_of(plan, plan.options.out_dtype),
                  counted(plan.recording().column_count(), "column"), plan.columns().size()),
      plan, summary, request.output);
}

void simulate(const Request<run::SimulateOptions>& request) {
  Terminal terminal(request.quiet);
  const auto plan = run::plan_simulate(request.options, terminal.observer());
  const auto summary = run::simulate(plan, request.output, terminal.observer());
  terminal.note(fmt::format("Simulated {} of {} ({}), with {} from {}.\nThe recording is in {}",
                            readable_time(plan.options.seconds),
                            counted(plan.options.columns, "column"),
                            size_of(plan, plan.recording().dtype), counted(summary.count, "spike"),
                            counted(plan.units, "neuron"), request.output.folder.string()));
}

}  // namespace spikefront::cli
