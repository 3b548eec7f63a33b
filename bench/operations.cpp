// The table of cases. Those that share a recording follow one another.

#include "operations.hpp"

#include <optional>
#include <string>
#include <vector>

#include "work.hpp"

namespace spikefront::bench {
namespace {

enum class BackEnd { cuda, cpu };

std::vector<Case> main_cases(BackEnd back_end, const Shape& usual) {
  const auto with = [&](Texture texture) {
    Shape shape = usual;
    shape.texture = texture;
    return shape;
  };
  std::vector<Case> cases{
      {"mean", Call::mean, usual},
      {"median", Call::median, usual},
      {.name = "median_shanks", .call = Call::median, .shape = usual, .shanks = true},
      {"peaks", Call::peaks, usual},
      {.name = "peaks_by_channel", .call = Call::peaks, .shape = usual, .order = Order::by_channel},
      {"crossings", Call::crossings, usual},
      {.name = "crossings_by_channel",
       .call = Call::crossings,
       .shape = usual,
       .order = Order::by_channel},
      {"peaks_dedup", Call::peaks_dedup, usual},
      {"templates", Call::templates, usual},
      {.name = "templates_skewed", .call = Call::templates, .shape = usual, .skewed = true},
      {"filter", Call::filter, usual},
      {"noise", Call::noise, usual},
      {"fir", Call::fir, usual},
      {"fir_long", Call::fir_long, usual},
      {"matrix", Call::matrix, usual},
      {"correct_drift", Call::correct_drift, usual},
      {"local_median", Call::local_median, usual},
      {"covariance", Call::covariance, usual},
      {"hum", Call::hum, usual},
      {"artefacts", Call::artefacts, usual},
      {"chain", Call::chain, usual},
      {"chain_clean", Call::chain_clean, usual},
      {"chain_matched", Call::chain_matched, usual}};
  if (back_end == BackEnd::cuda) {
    cases.push_back({"median_rank_count", Call::median, usual, MedianAlgorithm::rank_count});
    cases.push_back({"median_bitonic", Call::median, usual, MedianAlgorithm::bitonic});
  }
  cases.push_back({"median_ties", Call::median, with(Texture::ties)});
  cases.push_back({"median_outliers", Call::median, with(Texture::outliers)});
  cases.push_back({"filter_zeros", Call::filter, with(Texture::zeros)});
  return cases;
}

/// A sorter's batch of 2 s, at which a GPU has little to hide its latencies behind.
std::vector<Case> batch_cases(Layout layout) {
  const Shape batch{.layout = layout, .samples = batch_samples};
  return {{"batch/median", Call::median, batch},
          {"batch/peaks_dedup", Call::peaks_dedup, batch},
          {"batch/filter", Call::filter, batch},
          {"batch/noise", Call::noise, batch},
          {"batch/chain", Call::chain, batch},
          {"batch/chain_clean", Call::chain_clean, batch},
          {"batch/chain_matched", Call::chain_matched, batch}};
}

std::vector<Case> five_operations(const Shape& shape) {
  return {{"mean", Call::mean, shape},
          {"median", Call::median, shape},
          {"peaks", Call::peaks, shape},
          {"crossings", Call::crossings, shape},
          {"peaks_dedup", Call::peaks_dedup, shape},
          {"templates", Call::templates, shape}};
}

/// The usual number of values in other shapes. For templates, units × channels and spikes ×
/// channels stay the same too, so the bytes moved keep their ratio to a copy.
std::vector<Case> size_cases(const Shape& usual) {
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, const Shape& shape, bool in_double) {
    for (Case resized : five_operations(shape)) {
      resized.name = "sizes/" + resized.name + "/" + name;
      resized.spikes = resized.spike_count() * usual.channels / shape.channels;
      resized.units = resized.units * usual.channels / shape.channels;
      resized.in_double = in_double;
      cases.push_back(resized);
    }
  };
  for (const int channels : {4, 32, 64, 385, 1024, 1536, 4096}) {
    add(std::to_string(channels) + "_channels",
        {usual.layout, channels, usual.samples * usual.channels / channels}, false);
  }
  add("double", usual, true);
  Shape unaligned = usual;
  unaligned.unaligned = true;
  add("unaligned", unaligned, false);
  // A row of two sites lies every 20 µm to either side, and the nearest are left out.
  for (const int ring : {16, 24, 32, 48, 80, 160}) {
    cases.push_back({.name = detail::text("sizes/local_median/{}_in_a_ring", ring),
                     .call = Call::local_median,
                     .shape = usual,
                     .outer_radius = 5.0 * ring + 10});
  }
  return cases;
}

struct Growth {
  Case before;
  Case after;
};

/// Ten times the samples, channels or spikes. Wider templates get no more spikes than before.
std::vector<Growth> scaling_cases(const Shape& usual) {
  Shape longer = usual;
  Shape wider = usual;
  Shape busier = usual;
  longer.samples *= 10;
  wider.channels *= 10;
  busier.values_per_spike /= 10;
  std::vector<Growth> cases;
  for (const auto& [name, shape] :
       {std::pair{"samples", longer}, {"channels", wider}, {"spikes", busier}}) {
    for (const Case& before : five_operations(usual)) {
      if (shape == busier && (before.call == Call::mean || before.call == Call::median)) continue;
      Case after = before;
      after.name = "scaling/" + before.name + "/10x_" + name;
      after.shape = shape;
      if (shape == wider) after.spikes = before.spike_count();
      cases.push_back({before, after});
    }
  }
  return cases;
}

Measurement measure_on(BackEnd back_end, const Case& wanted) {
  // Both layouts give the same answers, so one is saved.
  const bool saves = !settings().answers.empty() && wanted.shape.layout == Layout::time_major &&
                     wanted.name.find('/') == std::string::npos;
  const std::string save_as = saves ? wanted.name : "";
  const auto run = [&](auto context) {
    return wanted.in_double ? measure<double>(context, wanted, save_as)
                            : measure<float>(context, wanted, save_as);
  };
#if SPIKEFRONT_HAS_CUDA
  if (back_end == BackEnd::cuda) return run(Context<Device>(device_options()));
#else
  static_cast<void>(back_end);
#endif
  return run(Context<Host>(host_options()));
}

void report(benchmark::State& state, BackEnd back_end, const Case& wanted,
            const std::optional<Case>& before) {
  if (back_end == BackEnd::cuda && skip_without_gpu(state)) return;
  try {
    const double seconds_before = before ? measure_on(back_end, *before).seconds : 0;
    const Measurement result = measure_on(back_end, wanted);
    while (state.KeepRunning()) state.SetIterationTime(result.seconds);
    state.counters["x_limit"] = result.seconds / result.limit_seconds;
    state.counters["limit_ms"] = result.limit_seconds * 1e3;
    if (before) state.counters["x_time"] = result.seconds / seconds_before;
    if (result.entries != 0) state.counters["entries"] = static_cast<double>(result.entries);
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    settings().failed = true;
  }
}

void add_case(BackEnd back_end, const Case& wanted, const std::optional<Case>& before = {}) {
  const std::string name =
      detail::text("{}/{}/{}", back_end == BackEnd::cuda ? "cuda" : "cpu", wanted.name,
                   wanted.shape.layout == Layout::time_major ? "time_major" : "channel_major");
  // A trial repeats its call and reports the median, so one iteration is enough.
  benchmark::RegisterBenchmark(name.c_str(), report, back_end, wanted, before)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

void register_operations() {
  for (const BackEnd back_end : {BackEnd::cuda, BackEnd::cpu}) {
    for (const Layout layout : {Layout::channel_major, Layout::time_major}) {
      Shape usual{.layout = layout, .samples = settings().samples};
      for (const Case& wanted : main_cases(back_end, usual)) add_case(back_end, wanted);
      if (back_end == BackEnd::cuda) {
        for (const Case& wanted : batch_cases(layout)) add_case(back_end, wanted);
      }
      for (const Case& wanted : size_cases(usual)) add_case(back_end, wanted);
      if (back_end == BackEnd::cpu) usual.samples /= 2;  // Ten times that has to fit in memory.
      for (const Growth& growth : scaling_cases(usual)) {
        add_case(back_end, growth.after, growth.before);
      }
    }
  }
}

void release_operations() { last_recording.reset(); }

}  // namespace spikefront::bench
