// The command line: every flag with its help, and the exit status.

#include <fmt/ranges.h>

#include <csignal>
#include <new>

#include "commands.hpp"
#include "console.hpp"
#include "flags.hpp"
#include "info.hpp"
#include "interrupt.hpp"
#include "io/base/text.hpp"

namespace spikefront::cli {
namespace {

using run::BandChoice;
using run::DeviceChoice;
using run::ReferenceChoice;

constexpr int failed = 1;
constexpr int wrong_usage = 2;

constexpr Allowed<int> column_count{1, io::max_columns, "a whole number from 1 to 65536"};
constexpr Allowed<int> not_negative_int{0, INT32_MAX, "a whole number, 0 or more"};

BandChoice parse_band(std::string_view text) {
  if (text == "none") return {};
  const std::size_t colon = text.find(':');
  const auto low = parse_number(text.substr(0, colon), positive);
  const auto high = colon == text.npos ? 0.0 : parse_number(text.substr(colon + 1), positive);
  require(low && high, "--band is '{}', but must be LOW:HIGH or LOW in Hz, or none", text);
  require(*high == 0 || *high > *low, "--band is {}, but HIGH must be above LOW", text);
  return {*low, *high};
}

run::Ring parse_ring(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size() - 1);
  const auto inner = parse_number(text.substr(0, colon), not_negative);
  const auto outer = parse_number(text.substr(colon + 1), positive);
  require(inner && outer && text[colon] == ':',
          "--local-um is '{}', but must be INNER:OUTER in um, like 30:55", text);
  return {*inner, *outer};
}

run::RangePart parse_part(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size() - 1);
  const auto index = parse_number(text.substr(0, slash), not_negative_int);
  const auto count = parse_number(text.substr(slash + 1), not_negative_int);
  require(index && count, "--part is '{}', but must be I/N, like 0/8", text);
  return {*index, *count};
}

DeviceChoice parse_device(std::string_view text) {
  if (text == "auto") return {DeviceChoice::Kind::automatic};
  if (text == "cpu") return {DeviceChoice::Kind::cpu};
  if (text == "cuda") return {DeviceChoice::Kind::cuda};
  constexpr std::string_view prefix = "cuda:";
  const auto index = text.starts_with(prefix)
                         ? parse_number(text.substr(prefix.size()), not_negative_int)
                         : std::nullopt;
  require(index.has_value(), "--device is '{}', but must be auto, cpu, cuda or cuda:N", text);
  return {DeviceChoice::Kind::cuda, *index};
}

void parse_channels(std::string_view list, run::EventsOptions& options) {
  std::vector<std::string_view> columns;
  for (const std::string_view item : io::internal::split(list, ",")) {
    if (io::internal::lowercase(item) == "sync") {
      options.sync = true;
    } else {
      columns.push_back(item);
    }
  }
  if (options.sync && columns.empty()) return;
  options.channels = io::parse_column_list(fmt::format("{}", fmt::join(columns, ",")));
}

void add_input(CLI::App& command, run::Input& input) {
  Flags recording(command, "Recording");
  recording
      .name("RECORDING", "PATH", input.path,
            "A SpikeGLX or Open Ephys folder or file, a recording.json,\n"
            "a .cbin, a .npy, or a raw file")
      ->required();
  recording.paths("MORE", input.later_paths, "Further recordings, joined to it in this order");
  recording.toggle("--join", input.open.join,
                   "Join the files of one stream, such as its triggers,\nin the order recorded");
  Flags flags(command, "Recording (these override its metadata)");
  io::OpenOptions& open = input.open;
  flags.name("--stream", "NAME", open.stream, "Which of a folder's streams; a unique part will do");
  flags.number("--columns", "N", open.columns, column_count,
               "Columns in the file, sync included; a raw file needs it");
  flags.number("--rate", "HZ", open.sample_rate, positive, "Sample rate; a raw file needs it");
  flags.text(
      "--dtype", "TYPE", [&](const auto& name) { open.dtype = io::parse_dtype(name); },
      "int16, uint16, int32, float32 or float64 [int16]");
  flags.number("--gain", "UV", open.gain, any_number, "Microvolts per count [results in counts]");
  flags.number("--header-bytes", "N", open.header_bytes,
               Allowed<std::int64_t>{0, INT64_MAX, not_negative_int.in_words},
               "Bytes before the first sample [0]");
  flags.name("--probe", "PROBE", open.probe,
             "tetrodes, linear:PITCH_UM, a table of x y in um, or a\n"
             "probeinterface, Kilosort or klusta file (.json, .mat, .prb)");
  flags.text(
      "--bad", "LIST", [&](const auto& list) { open.bad = io::parse_column_list(list); },
      "More bad columns, counted from 0, like 3,17,40-47");
}

Flags add_output(CLI::App& command, run::Output& output, bool& quiet) {
  Flags flags(command, "Output");
  flags.name("-o,--output", "DIR", output.folder, "Folder for the results")->required();
  flags.toggle("--overwrite", output.overwrite, "Replace an earlier result in that folder");
  flags.toggle("-q,--quiet", quiet, "Print only warnings and errors");
  return flags;
}

void add_threads(CLI::App& command, int& threads) {
  Flags(command, "Speed (these never change a result)")
      .number("--threads", "N", threads, not_negative_int, "Most threads to use [0: every core]");
}

/// Returns the flags under "Output", for a command to add to.
template <class Options>
Flags add_run(CLI::App& command, Request<Options>& request) {
  run::RunOptions& run = request.options.run;
  add_input(command, request.input);
  Flags output = add_output(command, request.output, request.quiet);
  output.number("--start", "S", run.start, not_negative, "Start of the range, in seconds [0]");
  output.number("--stop", "S", run.stop, not_negative, "End of the range, in seconds [the end]");

  Flags speed(command, "Speed (these never change a result)");
  speed.text(
      "--device", "auto|cpu|cuda[:N]", [&](const auto& text) { run.device = parse_device(text); },
      "auto takes a usable GPU, else the CPU [auto]");
  add_threads(command, run.threads);
  speed.number("--chunk-ms", "MS", run.chunk_ms, positive,
               "Time processed at once [to suit the device]");
  return output;
}

/// For the commands whose results `merge` joins.
Flags add_part(Flags output, run::RunOptions& run) {
  output.text(
      "--part", "I/N", [&](const auto& text) { run.part = parse_part(text); },
      "Only the I-th of N equal parts of the range, from 0,\nfor `merge` to join");
  return output;
}

/// Returns the flags under "Cleaning", for a command to add to.
Flags add_cleaning(CLI::App& command, run::ProcessingOptions& processing) {
  Flags flags(command, "Cleaning");
  flags.toggle("--clean", processing.clean, "Stands for --phase-shift auto --drop-bad --blank");
  using enum run::PhaseShift;
  flags.choice<run::PhaseShift>("--phase-shift", processing.phase_shift,
                                {{"auto", automatic}, {"np1", np1}, {"np2", np2}, {"none", none}},
                                "Undo the delays between a Neuropixels probe's channels:\n"
                                "from the metadata, or for a raw file by probe [none]");
  flags.toggle("--drop-bad", processing.drop_bad, "Leave out dead and noisy channels");
  flags.toggle("--blank", processing.blank, "Blank saturation and gaps");
  flags.number("--rail", "COUNTS", processing.rail, positive,
               "Where the ADC saturates [the metadata's, or the type's]");
  flags.name("--exclude", "FILE", processing.exclude,
             "Blank these stretches: a table of start,stop in seconds,\nor an events.npy");
  return flags;
}

void add_processing(CLI::App& command, run::ProcessingOptions& processing) {
  Flags flags(command,
              "Filter and reference (each off by default where preprocess has applied it)");
  flags.text(
      "--band", "LOW:HIGH|LOW|none", [&](const auto& text) { processing.band = parse_band(text); },
      "Pass band in Hz [300:6000; 300 at rates under 12.5 kHz]");
  using enum ReferenceChoice;
  flags.choice<ReferenceChoice>("--reference", processing.reference,
                                {{"median", median}, {"mean", mean}, {"none", none}},
                                "Subtracted across channels at each sample\n"
                                "[median with 16 or more good channels or --per-shank; else none]");
  flags.toggle("--per-shank", processing.per_shank, "Give each shank its own reference");
  flags.text(
      "--local-um", "INNER:OUTER",
      [&](const auto& text) { processing.local_um = parse_ring(text); },
      "Reference each channel to those this far away, like 30:55");
}

Flags add_span(CLI::App& command, run::SpanOptions& span) {
  Flags flags(command, "Templates");
  flags.number("--before-ms", "MS", span.before_ms, not_negative, "Time before the peak [1]");
  flags.number("--after-ms", "MS", span.after_ms, not_negative, "Time from the peak on [2]");
  return flags;
}

void add_descriptions(CLI::App& command, run::DetectOptions& options) {
  Flags flags(command, "For each spike");
  using enum run::LocateChoice;
  flags.choice<run::LocateChoice>(
      "--locate", options.locate, {{"point", point}, {"centre", centre}, {"none", none}},
      "Write positions, and from point sources the drift\n[point where there is geometry]");
  flags.toggle("--waveforms", options.waveforms, "Write waveforms.npy, over the templates' span");
  flags.number("--features", "N", options.features, not_negative_int,
               "Write N principal components for each nearby channel [0]");
}

template <class Options>
CLI::App& add_command(CLI::App& app, const char* name, const char* purpose,
                      void (*command)(const Options&), const Options& options,
                      std::string_view examples) {
  return *app.add_subcommand(name, purpose)
              ->footer(fmt::format("Defaults are in [brackets]. Examples:\n{}\n", examples))
              ->callback([command, &options] { command(options); });
}

void add_detect(CLI::App& app, Request<run::DetectOptions>& request) {
  auto& options = request.options;
  CLI::App& command = add_command(
      app, "detect", "Find spikes; write peaks, positions, drift, templates and a report", detect,
      request,
      "  spikefront detect my_recording/ --clean -o out\n"
      "  spikefront detect data.bin --columns 32 --rate 30000 --probe linear:25 -o out");
  Flags flags(command, "Detection");
  flags.number("--threshold", "K", options.threshold, positive,
               "Least height, in multiples of the channel's noise [5]");
  flags.name("--noise", "FILE.npy", options.noise,
             "Noise per column, as in an earlier noise.npy [measured]");
  using enum Polarity;
  flags.choice<Polarity>("--polarity", options.polarity,
                         {{"negative", negative}, {"positive", Polarity::positive}, {"both", both}},
                         "Which peaks count [negative]");
  flags.number("--radius", "UM", options.radius, not_negative,
               "Peaks this near, in um, compete; the strongest is kept [50]");
  flags.number("--window-ms", "MS", options.window_ms, not_negative,
               "They compete only if this close in time [1]");
  flags.choice<run::Preset>("--preset", options.preset,
                            {{"spikeinterface", run::Preset::spikeinterface}},
                            "Give the peaks of SpikeInterface's locally_exclusive");
  flags.choice<run::Method>(
      "--method", options.method,
      {{"threshold", run::Method::threshold}, {"matched", run::Method::matched}},
      "matched searches the traces' match with a spike's shape,\nand finds smaller spikes "
      "[threshold]");
  add_descriptions(command, options);
  add_cleaning(command, options.processing);
  add_processing(command, options.processing);
  add_span(command, options.span);
  add_part(add_run(command, request), options.run)
      .toggle("--csv", request.output.csv, "Also write peaks.csv");
}

void add_templates(CLI::App& app, Request<run::TemplatesOptions>& request) {
  auto& options = request.options;
  CLI::App& command =
      add_command(app, "templates", "Average the waveforms of a sorting's units", templates,
                  request, "  spikefront templates my_recording/ --sorting kilosort4/ -o out");
  Flags flags = add_span(command, options.span);
  flags.name("--sorting", "DIR", options.sorting, "A phy or Kilosort folder")->required();
  flags.choice<Edges>("--edges", options.edges, {{"repeat", Edges::repeat}, {"skip", Edges::skip}},
                      "At the recording's ends: repeat a sample, or skip the spike [repeat]");
  add_cleaning(command, options.processing);
  add_processing(command, options.processing);
  add_part(add_run(command, request), options.run);
}

void add_merge(CLI::App& app, MergeRequest& request) {
  CLI::App& command = add_command(
      app, "merge", "Join the results of detect or templates for adjoining ranges", merge, request,
      "  spikefront detect my_recording/ --part 0/2 -o parts/0\n"
      "  spikefront detect my_recording/ --part 1/2 -o parts/1\n"
      "  spikefront merge parts/* -o out");
  Flags(command, "Ranges")
      .paths("DIR", request.folders, "Their result folders, in any order")
      ->required();
  add_output(command, request.output, request.quiet)
      .toggle("--csv", request.output.csv, "Also write peaks.csv [if a folder has one]");
}

void add_events(CLI::App& app, Request<run::EventsOptions>& request) {
  auto& options = request.options;
  CLI::App& command = add_command(
      app, "events", "List the stretches where a signal is past a level, or a bit is set", events,
      request,
      "  spikefront events my_recording/ --channels sync --bit 6 -o sync\n"
      "  spikefront events my_recording/ --channels 0-3 --level -50 --direction falling -o out");
  Flags flags(command, "Events (levels apply to the unfiltered values times the gain)");
  flags
      .text(
          "--channels", "LIST", [&](const auto& list) { parse_channels(list, options); },
          "Columns, counted from 0, like 3,17,40-47; or sync")
      ->required();
  flags.number("--level", "VALUE", options.level, any_number, "Where an event opens");
  flags.number("--release", "VALUE", options.release, any_number, "Where it closes [the level]");
  flags.number("--bit", "N", options.bit, Allowed<int>{0, 31, "a whole number from 0 to 31"},
               "Follow this bit of a digital word instead of a level");
  using enum Direction;
  flags.choice<Direction>("--direction", options.direction,
                          {{"rising", rising}, {"falling", falling}, {"both", both}},
                          "both mirrors the levels about 0 [rising]");
  flags.number("--min-ms", "MS", options.min_ms, not_negative, "Drop shorter events [0]");
  flags.number("--refractory-ms", "MS", options.refractory_ms, not_negative,
               "Open none this soon after the last one closed [0]");
  add_run(command, request).toggle("--csv", request.output.csv, "Also write events.csv");
}

void add_preprocess(CLI::App& app, Request<run::TracesOptions>& request) {
  auto& options = request.options;
  CLI::App& command =
      add_command(app, "preprocess", "Write the filtered, referenced traces", preprocess, request,
                  "  spikefront preprocess my_recording/ --out-dtype int16 -o clean");
  Flags cleaning = add_cleaning(command, options.processing);
  cleaning.toggle("--interpolate", options.interpolate,
                  "Fill bad channels in from their neighbours");
  cleaning.toggle("--whiten", options.whiten, "Whiten, into counts with a deviation of 200");
  add_processing(command, options.processing);
  add_run(command, request)
      .choice<io::Dtype>("--out-dtype", options.out_dtype,
                         {{"float32", io::Dtype::float32}, {"int16", io::Dtype::int16}},
                         "Type of the values in traces.bin [float32]");
}

void add_simulate(CLI::App& app, Request<run::SimulateOptions>& request) {
  auto& options = request.options;
  CLI::App& command =
      add_command(app, "simulate", "Make up a recording at 30 kHz, with its true spikes", simulate,
                  request, "  spikefront simulate --columns 385 --seconds 60 -o demo");
  Flags flags(command, "Simulation");
  flags.number("--columns", "N", options.columns, column_count,
               "Columns; of 385, the last is a sync word [64]");
  flags.number("--seconds", "S", options.seconds, positive, "Length in seconds [10]");
  flags.number("--seed", "N", options.seed,
               Allowed<std::uint64_t>{0, UINT64_MAX, not_negative_int.in_words},
               "The same seed gives the same files [0]");
  flags.toggle("--faults", options.faults, "Add what goes wrong with a real probe, and drift");
  add_output(command, request.output, request.quiet);
  add_threads(command, options.threads);
}

void add_info(CLI::App& app, InfoRequest& options) {
  CLI::App& command =
      add_command(app, "info", "Show what is understood of a recording", info, options,
                  "  spikefront info my_recording/\n"
                  "  spikefront info data.bin --columns 32 --rate 30000 --json > recording.json");
  add_input(command, options.input);
  Flags(command, "Output").toggle("--json", options.json, "Print it as a recording.json");
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("The front end of a spike sorter, on CUDA and CPU", "spikefront");
  app.set_version_flag("--version", "spikefront " SPIKEFRONT_VERSION);
  app.footer(
      "Start with:  spikefront detect my_recording/ -o out\n"
      "For a command's flags:  spikefront COMMAND --help");
  app.require_subcommand(0, 1);

  Request<run::DetectOptions> detect;
  Request<run::TemplatesOptions> templates;
  Request<run::EventsOptions> events;
  Request<run::TracesOptions> preprocess;
  Request<run::SimulateOptions> simulate;
  MergeRequest merge;
  InfoRequest info;
  add_detect(app, detect);
  add_templates(app, templates);
  add_merge(app, merge);
  add_events(app, events);
  add_preprocess(app, preprocess);
  add_simulate(app, simulate);
  add_info(app, info);

  try {
    app.parse(argc, argv);  // Runs the command too.
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    print_error(fmt::format("{}\nSee: spikefront {}--help", error.what(),
                            chosen.empty() ? "" : chosen.front()->get_name() + " "));
    return wrong_usage;
  }
  if (!app.get_subcommands().empty()) return 0;
  print_error("no command was given\n\n" + app.help());
  return wrong_usage;
}

}  // namespace
}  // namespace spikefront::cli

int main(int argc, char** argv) {
  namespace cli = spikefront::cli;
  // A closed pipe and a file past its size limit are to fail as writes do, not to end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  cli::defer_interrupts();
  try {
    return cli::parse_and_run(argc, argv);
  } catch (const std::invalid_argument& error) {
    cli::print_error(error.what());
    return cli::wrong_usage;
  } catch (const spikefront::run::Cancelled&) {
    cli::print_error("interrupted, so nothing was written");
  } catch (const std::bad_alloc&) {
    cli::print_error("out of memory");
  } catch (const std::exception& error) {
    cli::print_error(error.what());
  }
  return cli::failed;
}
