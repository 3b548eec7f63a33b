// Template matching, with five units to every four channels, in tissue that moves a little.

#include "match.hpp"

#include <algorithm>
#include <random>

#include "harness.hpp"
#include "machine.hpp"
#include "spikefront/convert.hpp"
#include "spikefront/match.hpp"
#include "tuning/units.hpp"

namespace spikefront::bench {
namespace {

template <class Space>
void measure_matching(benchmark::State& state, Context<Space> context, int channels,
                      std::int64_t samples, Layout layout) {
  const UnitBank bank = detail::made_up_units(channels, channels * 5 / 4, 1);
  const FiringUnits made(bank, samples);
  const auto given = upload(context, made.traces);
  Buffer<float, Space> values(context, given.size());
  const auto traces = layout == Layout::time_major
                          ? time_major<Space>(values.data(), channels, samples)
                          : channel_major<Space>(values.data(), channels, samples);
  convert(context, time_major<Space>(given.data(), channels, samples), traces);

  const TemplateMatcher matcher(context, bank, {.motion = {{0, {{0, 10}, {0}, {-2, 2}}}}});
  const UnitSpikeList<Space> spikes(context, 2 * std::ssize(made.samples) + 100);
  const auto find = [&] { matcher.find(context, traces, spikes); };
  find();
  std::vector<double> times(std::same_as<Space, Device> ? 11 : 3);
  std::ranges::generate(times, [&] { return seconds_of(context, find); });
  std::ranges::sort(times);
  const double seconds = times[times.size() / 2];
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  state.counters["x_real_time"] = static_cast<double>(samples) / bank.sample_rate / seconds;
  state.counters["entries"] = static_cast<double>(download(context, spikes).size());
  state.counters["fired"] = static_cast<double>(made.samples.size());
}

void time_matching(benchmark::State& state, bool on_gpu, int channels, Layout layout) {
  if (on_gpu && skip_without_gpu(state)) return;
  const std::int64_t samples = channels == 384 ? settings().samples : batch_samples;
  try {
#if SPIKEFRONT_HAS_CUDA
    if (on_gpu)
      return measure_matching(state, Context<Device>(device_options()), channels, samples, layout);
#endif
    measure_matching(state, Context<Host>(host_options()), channels, samples, layout);
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    settings().failed = true;
  }
}

}  // namespace

FiringUnits::FiringUnits(const UnitBank& bank, std::int64_t length)
    : traces(length * bank.channels()) {
  constexpr double hertz = 5;
  std::mt19937 random(1);
  std::normal_distribution<float> gaussian;
  // Drawing every value would take longer than the case.
  std::vector<float> noise(1'000'003);
  std::ranges::generate(noise, [&] { return gaussian(random); });
  for (std::size_t i = 0; i < traces.size(); ++i) traces[i] = noise[i % noise.size()];

  const auto units = static_cast<int>(bank.units.size());
  const auto count =
      static_cast<std::int64_t>(hertz * units * static_cast<double>(length) / bank.sample_rate);
  const detail::LabelledSpikes spikes(count, length - bank.width, units);
  const auto all = time_major<Host>(traces.data(), bank.channels(), length);
  for (std::int64_t i = 0; i < count; ++i) {
    const SortedUnit& unit = bank.units[spikes.labels[i]];
    const UnitTemplate& own = unit.templates[unit.templates.size() / 2];
    const float size = 1 + gaussian(random) / 10;
    for (std::size_t slot = 0; slot < own.channels.size(); ++slot) {
      for (int j = 0; j < std::ssize(bank.basis); ++j) {
        all(own.channels[slot], spikes.samples[i] + j % bank.width) +=
            size * own.weights[slot][j / bank.width] * bank.basis[j];
      }
    }
    samples.push_back(spikes.samples[i] + bank.before);
    ids.push_back(unit.id);
  }
}

void register_matching() {
  for (const bool on_gpu : {true, false}) {
    const auto add = [&](const std::string& name, int channels, Layout layout) {
      const std::string full = (on_gpu ? "cuda/" : "cpu/") + name;
      time_once(
          benchmark::RegisterBenchmark(full.c_str(), time_matching, on_gpu, channels, layout));
    };
    add("match/channel_major", 384, Layout::channel_major);
    add("match/time_major", 384, Layout::time_major);
    for (const int channels : {64, 256, 1024, 4096})
      add(detail::text("scaling/match/{}", channels), channels, Layout::time_major);
  }
}

}  // namespace spikefront::bench
