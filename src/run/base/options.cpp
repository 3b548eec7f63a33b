#include "run/base/options.hpp"

#include <fmt/ranges.h>

namespace spikefront::run {
namespace {

constexpr Allowed positive{.least = std::numeric_limits<double>::min(),
                           .in_words = "a number above 0"};
constexpr Allowed not_negative{.least = 0, .in_words = "a number, 0 or more"};
constexpr Allowed whole{.least = 0, .in_words = "a whole number, 0 or more"};
constexpr Allowed column_count{1, max_channels, "a whole number from 1 to 65536"};
constexpr std::string_view unrecorded;

struct Table {
  OptionTable options{};
  std::string_view heading{};

  template <class Field>
  Option& operator()(Field& field, Option option) {
    option.heading = heading;
    return options.emplace_back(bound(std::move(option), field));
  }
};

void add_threads(Table& add, int& threads) {
  add.heading = "Speed (these never change a result)";
  add(threads, {"threads", "N", "Most threads to use; 0 is every core", whole, unrecorded})
      .is_read_by_run = true;
}

void add_run(Table& add, RunOptions& run, bool can_merge) {
  add.heading = "Range";
  add(run.start, {"start", "S", "Start, in seconds", not_negative, unrecorded});
  add(run.stop, {"stop", "S", "End, in seconds [the end]", not_negative, unrecorded});
  if (can_merge)
    add(run.part,
        {"part", "I/N", "Only the I-th of N equal parts, from 0, for `merge`", {}, unrecorded});
  add_threads(add, run.threads);
  add(run.device,
      {"device", "auto|cpu|cuda[:N]", "auto takes a usable GPU, else the CPU", {}, unrecorded})
      .is_read_by_run = true;
  add(run.chunk_ms,
      {"chunk_ms", "MS", "Time processed at once [to suit the device]", positive, unrecorded})
      .is_read_by_run = true;
}

void add_processing(Table& add, ProcessingOptions& options) {
  add.heading = "Filter and reference (each off by default where the recording has had it)";
  add(options.band,
      {"band", "LOW:HIGH|LOW|none", "Pass band in Hz [300:6000; 300 at rates under 12.5 kHz]",
       positive, "band_hz"});
  add(options.reference, {"reference", "",
                          "Subtracted across channels at each sample\n[median per shank or with 16 "
                          "or more good channels; else none]"});
  add(options.per_shank, {"per_shank", "", "Give each shank its own reference"});
  add(options.local_um,
      {"local_um", "INNER:OUTER", "Reference each channel to those this far away"});
  add.heading = "Cleaning (each step is on by default, where the recording needs it)";
  add(options.clean, {"clean", "", "All of the steps", {}, unrecorded});
  add(options.phase_shift, {"phase_shift", "",
                            "Undo the delays between a Neuropixels probe's channels:\nfrom the "
                            "metadata, or for a raw file by probe [auto]"});
  add(options.drop_bad, {"drop_bad", "", "Leave out dead, noisy and otherwise faulty channels"});
  add(options.keep,
      {"keep", "LIST", "Use these columns, whatever is found in them", {}, unrecorded});
  add(options.hum, {"hum", "", "Subtract mains hum", {}, unrecorded});
  add(options.blank, {"blank", "", "Blank saturation, gaps and artefacts"});
  add(options.rail,
      {"rail", "COUNTS", "The saturation level, if it is known [the metadata's]", positive});
  add(options.exclude,
      {"exclude", "FILE",
       "Blank these intervals: a table of start,stop in seconds,\nor an events.npy"});
  add.heading = "Drift";
  add(options.motion,
      {"motion", "DIR",
       "Correct the drift by this estimate: a folder of detect,\nor a Motion of SpikeInterface"});
}

void add_span(Table& add, SpanOptions& span) {
  add.heading = "Templates";
  add(span.before_ms, {"before_ms", "MS", "Time before the peak", not_negative});
  add(span.after_ms, {"after_ms", "MS", "Time from the peak on", not_negative});
}

template <class Options>
void add_matching(Table& add, Options& options) {
  add.heading = "Matching";
  add(options.threshold, {"threshold",
                          "K",
                          "A spike must lower the squared residual by K squared",
                          {1, 1e5, "a number from 1 to 100000"}})
      .is_read_by_run = true;
  add(options.rounds, {"rounds",
                       "N",
                       "Times that spikes are subtracted, to find those they hid",
                       {1, 64, "a whole number from 1 to 64"}})
      .is_read_by_run = true;
  add_processing(add, options.processing);
  add.options.back().form = "DIR|none";
  add.options.back().help =
      "Move the templates by this estimate: a folder of detect,\nor a Motion of SpikeInterface "
      "[estimated in a first pass]";
}

/// In a list of columns as text, "sync" stands for the sync columns.
void allow_sync(Option& channels, EventsOptions& options) {
  channels.get = [&options] {
    return options.sync ? Json(io::format_column_list(options.channels) + ",sync")
                        : Json(options.channels);
  };
  channels.set = [&options, set = channels.set](const Json& value) {
    if (!value.is_string()) return set(value);
    const std::string list = io::internal::lowercase(value.get<std::string>());
    std::vector<std::string_view> items = io::internal::split(list, ",");
    options.sync = std::erase(items, "sync") > 0;
    if (!options.sync || !items.empty()) set(fmt::to_string(fmt::join(items, ",")));
  };
}

}  // namespace

OptionTable table_of(io::OpenOptions& options) {
  Table add{.heading = "Recording"};
  add(options.join,
      {"join", "", "Join the files of one stream, such as its triggers,\nin the order recorded"});
  add(options.stream, {"stream", "NAME", "Which of a folder's streams; a unique part will do"});
  add.heading = "Recording (these override its metadata)";
  add(options.columns,
      {"columns", "N", "Columns in the file, sync included; a raw file needs it", column_count});
  add(options.sample_rate, {"rate", "HZ", "Sample rate; a raw file needs it", positive});
  add(options.dtype, {"dtype", "", "Type of the stored values [int16]"});
  add(options.gain, {"gain", "UV", "Microvolts per count [results in counts]"});
  add(options.header_bytes, {"header_bytes", "N", "Bytes before the first sample [0]", whole});
  add(options.probe, {"probe", "PROBE",
                      "tetrodes, linear:PITCH_UM, a table of x y in um, or a\nprobeinterface, "
                      "Kilosort or klusta file (.json, .mat, .prb)"});
  add(options.bad, {"bad", "LIST", "More bad columns, counted from 0, like 3,17,40-47"});
  return add.options;
}

OptionTable table_of(Output& output, std::string_view command) {
  Table add{.heading = "Output"};
  add(output.folder, {"output", "DIR", "Folder for the results"}).is_required = true;
  add(output.overwrite, {"overwrite", "", "Replace an earlier result in that folder"});
  const bool has_table = command == "detect" || command == "events" || command == "merge";
  if (has_table) add(output.csv, {"csv", "", "Also write the peaks or the events as CSV"});
  return add.options;
}

OptionTable table_of(DetectOptions& options) {
  Table add{.heading = "Detection"};
  add(options.threshold, {"threshold", "K", "In multiples of the channel's noise", positive})
      .is_read_by_run = true;
  add(options.noise,
      {"noise", "FILE.npy", "Noise per column, as in an earlier noise.npy [measured]"});
  add(options.polarity, {"polarity", "negative|positive|both", "Which peaks count"});
  add(options.radius, {"radius", "UM", "Peaks this near compete, and the strongest is kept",
                       not_negative, "radius_um"});
  add(options.window_ms,
      {"window_ms", "MS", "They compete only if this close in time", not_negative});
  add(options.preset,
      {"preset", "", "Give the peaks of SpikeInterface's locally_exclusive,\nwith no cleaning"});
  add(options.method, {"method", "", "matched uses a matched filter, and finds smaller spikes"})
      .is_read_by_run = true;
  add.heading = "For each spike";
  add(options.locate, {"locate", "",
                       "Write positions, by monopolar triangulation (point), which\ngives the "
                       "drift, or centre of mass [point where there is geometry]"});
  add(options.waveforms, {"waveforms", "", "Write waveforms.npy, over the templates' span"})
      .is_read_by_run = true;
  add(options.features,
      {"features", "N", "Write N principal components for each nearby channel", whole})
      .is_read_by_run = true;
  add_processing(add, options.processing);
  add_span(add, options.span);
  add_run(add, options.run, true);
  return add.options;
}

OptionTable table_of(TemplatesOptions& options) {
  Table add;
  add_span(add, options.span);
  add(options.sorting, {"sorting", "DIR", "A phy or Kilosort folder", {}, unrecorded}).is_required =
      true;
  add(options.edges, {"edges", "", "At the recording's ends: repeat a sample, or skip the spike"});
  add_processing(add, options.processing);
  add_run(add, options.run, true);
  return add.options;
}

OptionTable table_of(MatchingOptions& options) {
  Table add{.heading = "Units (give one of these)"};
  add(options.sorting,
      {"sorting", "DIR", "Learn the units of a phy or Kilosort folder", {}, unrecorded});
  add(options.units, {"units", "DIR", "Use the units of an earlier sort or match", {}, unrecorded});
  add_matching(add, options);
  add(options.polarity,
      {"polarity", "negative|positive|both", "Of the peaks that the drift is estimated from"});
  add_run(add, options.run, true);
  return add.options;
}

OptionTable table_of(SortOptions& options) {
  Table add{.heading = "Detection (of the spikes that are clustered)"};
  add(options.polarity, {"polarity", "negative|positive|both", "Which peaks count"});
  add(options.detect_threshold, {"detect_threshold", "K", "In multiples of the noise", positive})
      .is_read_by_run = true;
  add_matching(add, options);
  add_run(add, options.run, false);
  return add.options;
}

OptionTable table_of(EventsOptions& options) {
  Table add{.heading = "Events (levels apply to the unfiltered values times the gain)"};
  add(options.channels, {"channels", "LIST", "Columns, counted from 0, like 3,17,40-47; or sync"})
      .is_required = true;
  allow_sync(add.options.back(), options);
  add(options.level, {"level", "VALUE", "Where an event opens"});
  add(options.release, {"release", "VALUE", "Where it closes [the level]"});
  add(options.bit, {"bit",
                    "N",
                    "Follow this bit of a digital word instead of a level",
                    {0, 31, "a whole number from 0 to 31"}});
  add(options.direction, {"direction", "rising|falling|both", "both mirrors the levels about 0"});
  add(options.min_ms, {"min_ms", "MS", "Drop shorter events", not_negative});
  add(options.refractory_ms,
      {"refractory_ms", "MS", "Open none this soon after the last one closed", not_negative});
  add_run(add, options.run, false);
  return add.options;
}

OptionTable table_of(TracesOptions& options) {
  Table add;
  add_processing(add, options.processing);
  add(options.correct_drift,
      {"correct_drift", "", "Estimate the drift in a first pass, and correct it"});
  add.heading = "For a sorter";
  add(options.interpolate, {"interpolate", "", "Fill bad channels in from their neighbours"});
  add(options.whiten, {"whiten", "", "Whiten, into counts with a deviation of 200"});
  add.heading = "Output";
  add(options.out_dtype, {"out_dtype", "float32|int16", "Type of the values in traces.bin"})
      .is_read_by_run = true;
  add_run(add, options.run, false);
  return add.options;
}

OptionTable table_of(SimulateOptions& options) {
  Table add{.heading = "Simulation"};
  add(options.columns, {"columns", "N", "Columns; of 385, the last is a sync word", column_count});
  add(options.seconds, {"seconds", "S", "Length in seconds", positive});
  add(options.seed, {"seed", "N", "The same seed gives the same files", whole});
  add(options.faults, {"faults", "", "Add what goes wrong with a real probe, and drift"});
  add_threads(add, options.threads);
  return add.options;
}

}  // namespace spikefront::run
