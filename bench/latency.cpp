// How long a closed-loop rig waits: from a buffer in pinned memory to its spikes on the host.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <random>
#include <vector>

#include "case.hpp"
#include "cuda/state.hpp"
#include "harness.hpp"
#include "io/formats/multiplexer.hpp"
#include "match.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/learning.hpp"
#include "spikefront/stream/matcher.hpp"
#include "tuning/units.hpp"

namespace spikefront::bench {
namespace {

using detail::check_cuda;

constexpr int channels = 384;
constexpr int buffer_samples = 30;
constexpr int buffer_values = channels * buffer_samples;
constexpr int buffers = 1000;  // One second, which is played over and over.

/// Noise of 10 counts, and a spike in each buffer that falls off over nine channels.
std::vector<std::int16_t> recording() {
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0, 10);
  std::vector<std::int16_t> values(std::size_t{buffers} * buffer_values);
  for (std::int16_t& value : values) value = static_cast<std::int16_t>(noise(random));
  const auto traces = time_major<Host>(values.data(), channels, std::ssize(values) / channels);
  for (std::int64_t start = 0; start < traces.samples; start += buffer_samples) {
    const auto centre = static_cast<int>(4 + random() % (channels - 8));
    for (int away = -4; away <= 4; ++away) {
      for (int t = 10; t < 16; ++t) {
        std::int16_t& value = traces(centre + away, start + t);
        value = static_cast<std::int16_t>(value - 200 / (1 + std::abs(away)));
      }
    }
  }
  return values;
}

DetectorOptions live_options(bool shifts, bool cleans) {
  DetectorOptions options{.preprocess = {.band = Band{.sample_rate = 30000, .order = 2},
                                         .reference = Reference::median},
                          .live = true};
  if (cleans) {
    options.preprocess.blanking = Blanking{.rail = 512};
    options.preprocess.hum = made_up_hum(channels);
    options.preprocess.artefacts = artefacts_for(channels, 6);
  }
  for (int channel = 0; channel < channels; ++channel) {
    if (shifts) options.preprocess.delays.push_back(io::internal::np1_multiplexer.delay(channel));
    std::vector<std::int32_t> row;
    for (int c = std::max(channel - 5, 0); c < std::min(channel + 6, channels); ++c) {
      row.push_back(c);
    }
    options.neighbours.add_row(row);
  }
  return options;
}

template <class Work>
auto captured(Context<Device>& gpu, Work work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check_cuda(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeThreadLocal),
             "cudaStreamBeginCapture");
  work();
  check_cuda(cudaStreamEndCapture(gpu.stream(), &graph), "cudaStreamEndCapture");
  check_cuda(cudaGraphInstantiateWithFlags(&replay, graph, 0), "cudaGraphInstantiateWithFlags");
  check_cuda(cudaGraphDestroy(graph), "cudaGraphDestroy");
  return std::shared_ptr<CUgraphExec_st>(replay, cudaGraphExecDestroy);
}

template <class Value, class Stream>
void time_buffers(benchmark::State& state, Context<Device>& gpu, Stream& stream,
                  const std::vector<std::int16_t>& values) {
  Buffer<std::int16_t, Host> buffer(gpu, buffer_values);
  const List<Value, Host> spikes(gpu, stream.capacity());
  const auto graph = captured(gpu, [&] {
    const auto chunk = time_major<Host>(buffer.data(), channels, buffer_samples);
    copy(gpu, stream.push(gpu, chunk).spikes, spikes);
  });

  std::size_t next = 0;
  const auto seconds_for_next_buffer = [&] {
    std::copy_n(&values[next++ % buffers * buffer_values], buffer_values, buffer.data());
    const auto start = std::chrono::steady_clock::now();
    check_cuda(cudaGraphLaunch(graph.get(), gpu.stream()), "cudaGraphLaunch");
    gpu.wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  for (int warm_up = 0; warm_up < 100; ++warm_up) seconds_for_next_buffer();

  std::vector<double> times;
  std::int64_t found = 0;
  while (state.KeepRunning()) {
    state.SetIterationTime(times.emplace_back(seconds_for_next_buffer()));
    found += spikes.ref().size();
  }
  std::sort(times.begin(), times.end());
  state.counters["median_us"] = 1e6 * times[times.size() / 2];
  state.counters["p99_us"] = 1e6 * times[times.size() * 99 / 100];
  state.counters["spikes"] = {static_cast<double>(found), benchmark::Counter::kAvgIterations};
}

template <bool Shifts, bool Cleans>
void latency(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  Context<Device> gpu(device_options());
  Detector<std::int16_t, Device> detector(gpu, channels, buffer_samples,
                                          std::vector<float>(channels, 32),
                                          live_options(Shifts, Cleans));
  time_buffers<float>(state, gpu, detector, recording());
}

/// The units are learnt from ten seconds, of which the first is played.
void latency_match(benchmark::State& state) {
  if (skip_without_gpu(state)) return;
  constexpr std::int64_t learnt_samples = 300000;
  Context<Device> gpu(device_options());
  const UnitBank truth = detail::made_up_units(channels, channels * 5 / 4);
  const FiringUnits made(truth, learnt_samples);
  std::vector<std::int16_t> values(made.traces.size());
  std::ranges::transform(made.traces, values.begin(),
                         [](float value) { return static_cast<std::int16_t>(10 * value); });
  const auto all = time_major<Host, const std::int16_t>(values.data(), channels, learnt_samples);
  const spikefront::Source<std::int16_t> source{
      channels, all.samples, 30000, [&](SampleRange range) { return all.slice(range); }};
  const PreprocessOptions steps = live_options(false, false).preprocess;
  const UnitBank bank =
      learn_units(gpu, source, steps, truth.sites, made.samples, made.ids, {.live = true}).bank;
  Matcher<std::int16_t, Device> matcher(gpu, channels, buffer_samples, bank, {.live = true});
  state.counters["units"] = static_cast<double>(bank.units.size());
  time_buffers<TemplateFit>(state, gpu, matcher, values);
}

constexpr auto time_each_buffer = [](auto* timed) {
  timed->UseManualTime()->Iterations(10000)->Unit(benchmark::kMicrosecond);
};

BENCHMARK(latency<false, false>)->Name("cuda/latency")->Apply(time_each_buffer);
BENCHMARK(latency<true, false>)->Name("cuda/latency_shifted")->Apply(time_each_buffer);
BENCHMARK(latency<true, true>)->Name("cuda/latency_clean")->Apply(time_each_buffer);
BENCHMARK(latency_match)->Name("cuda/latency_match")->Apply(time_each_buffer);

}  // namespace
}  // namespace spikefront::bench
