#include "options.hpp"

namespace spikefront::python {
namespace {

using Interval = std::pair<double, double>;

template <class T, class Field, std::size_t Count>
void read_choice(const nb::dict& values, const char* name, Field& field,
                 const std::pair<std::string_view, T> (&choices)[Count]) {
  if (const auto text = read<std::string>(values, name)) field = choose(name, *text, choices);
}

run::RunOptions run_options(const nb::dict& values) {
  run::RunOptions options;
  read(values, "start", options.start);
  read(values, "stop", options.stop);
  read(values, "threads", options.threads);
  read(values, "chunk_ms", options.chunk_ms);
  read(values, "card", options.device.index);
  using enum run::DeviceChoice::Kind;
  read_choice<run::DeviceChoice::Kind>(values, "device", options.device.kind,
                                       {{"auto", automatic}, {"cpu", cpu}, {"cuda", cuda}});
  if (const auto part = read<std::pair<int, int>>(values, "part")) {
    options.part = {part->first, part->second};
  }
  return options;
}

run::ProcessingOptions processing_options(const nb::dict& values) {
  run::ProcessingOptions options;
  if (const auto band = read<Interval>(values, "band")) options.band = {band->first, band->second};
  if (const auto ring = read<Interval>(values, "local_um")) {
    options.local_um = {ring->first, ring->second};
  }
  read(values, "per_shank", options.per_shank);
  read(values, "clean", options.clean);
  read(values, "drop_bad", options.drop_bad);
  read(values, "blank", options.blank);
  read(values, "rail", options.rail);
  read(values, "exclude", options.exclude);
  using Choice = run::ReferenceChoice;
  read_choice<Choice>(values, "reference", options.reference,
                      {{"median", Choice::median}, {"mean", Choice::mean}, {"none", Choice::none}});
  using enum run::PhaseShift;
  read_choice<run::PhaseShift>(values, "phase_shift", options.phase_shift,
                               {{"auto", automatic}, {"np1", np1}, {"np2", np2}, {"none", none}});
  return options;
}

}  // namespace

io::OpenOptions open_options(const nb::dict& values) {
  io::OpenOptions options;
  read(values, "columns", options.columns);
  read(values, "rate", options.sample_rate);
  read(values, "gain", options.gain);
  read(values, "header_bytes", options.header_bytes);
  read(values, "stream", options.stream);
  read(values, "bad", options.bad);
  read(values, "join", options.join);
  if (const auto probe = read<std::filesystem::path>(values, "probe")) options.probe = *probe;
  if (const auto name = read<std::string>(values, "dtype")) options.dtype = io::parse_dtype(*name);
  return options;
}

run::DetectOptions detect_options(const nb::dict& values) {
  run::DetectOptions options{run_options(values), processing_options(values)};
  read(values, "before_ms", options.span.before_ms);
  read(values, "after_ms", options.span.after_ms);
  read(values, "threshold", options.threshold);
  read(values, "noise", options.noise);
  read(values, "radius", options.radius);
  read(values, "window_ms", options.window_ms);
  read(values, "waveforms", options.waveforms);
  read(values, "features", options.features);
  if (const auto name = read<std::string>(values, "polarity"))
    options.polarity = polarity_of(*name);
  read_choice<run::Preset>(values, "preset", options.preset,
                           {{"spikeinterface", run::Preset::spikeinterface}});
  using enum run::Method;
  read_choice<run::Method>(values, "method", options.method,
                           {{"threshold", threshold}, {"matched", matched}});
  using enum run::LocateChoice;
  read_choice<run::LocateChoice>(values, "locate", options.locate,
                                 {{"point", point}, {"centre", centre}, {"none", none}});
  return options;
}

run::TracesOptions traces_options(const nb::dict& values) {
  run::TracesOptions options{run_options(values), processing_options(values)};
  read(values, "whiten", options.whiten);
  read(values, "interpolate", options.interpolate);
  return options;
}

}  // namespace spikefront::python
