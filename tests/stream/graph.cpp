#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <memory>
#include <memory_resource>

#include "runs.hpp"
#include "shift_stage.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/matcher.hpp"
#include "spikefront/templates.hpp"
#include "support/cleaning.hpp"
#include "support/matching.hpp"

namespace spikefront::test {
namespace {

constexpr int rig_channels = 67;
constexpr int buffer_samples = 30;

/// The library's own allocator relaxes the capture mode, so that a first call can be captured. This
/// one does not, and counts.
class StrictAllocator : public std::pmr::memory_resource {
 public:
  int calls = 0;

 private:
  void* do_allocate(std::size_t bytes, std::size_t) override {
    ++calls;
    void* block = nullptr;
    if (cudaMalloc(&block, bytes) != cudaSuccess) throw std::bad_alloc();
    return block;
  }
  void do_deallocate(void* block, std::size_t, std::size_t) override {
    ++calls;
    cudaFree(block);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// A closed-loop rig: each buffer's spikes go to the host, and into a template per channel.
struct GraphRig {
  explicit GraphRig(const std::vector<detail::Reach>& shifts,
                    const PreprocessOptions& preprocess = {},
                    const std::optional<Matching>& matching = {})
      : outputs(rig_channels << shifts.size()),
        detector(gpu, rig_channels, buffer_samples, std::vector<float>(outputs, 20),
                 {.preprocess = preprocess,
                  .neighbours = channel_rows(line(outputs, 2)),
                  .before = 30,
                  .after = 60,
                  .live = true,
                  .noise_samples = 400,
                  .matching = matching},
                 shift_stages<float>(gpu, rig_channels, shifts)) {}

  /// Everything that a graph captures.
  void enqueue(std::int64_t samples) {
    const auto found = detector.push(gpu, time_major<Host>(buffer.data(), rig_channels, samples));
    copy(gpu, found.spikes, on_host);
    add(found);
  }

  void add(const Detection<float, Device>& found) {
    detector.add_to(gpu, templates, {found.spikes.channels, found.spikes.capacity});
  }

  void collect() {
    gpu.wait();
    ASSERT_TRUE(on_host.ref().whole());
    for (std::int64_t i = 0; i < on_host.ref().size(); ++i) spikes.push_back(on_host.ref()[i]);
  }

  StrictAllocator allocator;
  Context<Device> gpu = make_context<Device>(&allocator);
  int outputs;
  Detector<std::int16_t, Device> detector;
  Templates<Device> templates{gpu, outputs, channel_rows(line(outputs, 1))};
  Buffer<std::int16_t, Host> buffer{gpu, std::int64_t{rig_channels} * buffer_samples};
  PeakList<float, Host> on_host{gpu, detector.capacity()};
  std::vector<Peak<float>> spikes;
};

/// Capturing fails if anything waits or allocates.
template <class Rig>
std::shared_ptr<CUgraphExec_st> capture(Rig& rig, std::int64_t samples) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  const int calls = rig.allocator.calls;
  EXPECT_EQ(cudaStreamBeginCapture(rig.gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  rig.enqueue(samples);
  EXPECT_EQ(cudaStreamEndCapture(rig.gpu.stream(), &graph), cudaSuccess);
  EXPECT_EQ(rig.allocator.calls, calls);
  EXPECT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
  cudaGraphDestroy(graph);
  return {replay, cudaGraphExecDestroy};
}

void expect_replays_as_pushes(const std::vector<detail::Reach>& shifts,
                              const PreprocessOptions& preprocess = usual_preprocessing(),
                              const std::optional<Matching>& matching = {}) {
  Random random(1);
  const Signals x = preprocess.hum        ? recording_for_full_cleaning(random, rig_channels, 4000)
                    : preprocess.blanking ? faulty_recording(random, rig_channels, 2000)
                                          : random.recording(rig_channels, 2000);
  GraphRig plain(shifts, preprocess, matching);
  GraphRig replayed(shifts, preprocess, matching);
  const std::int64_t trailing =
      (shifts.empty() ? 0 : shifts[0].after) + (preprocess.delays.empty() ? 0 : 5);
  replayed.add(replayed.detector.relative());  // Gives the templates their scratch memory.
  const auto long_graph = capture(replayed, buffer_samples);
  const auto short_graph = capture(replayed, 7);

  for (std::int64_t start = 0; start + buffer_samples <= x.samples;) {
    const std::int64_t samples = random.chance(0.7) ? buffer_samples : 7;
    for (GraphRig* rig : {&plain, &replayed}) {
      const auto chunk =
          time_major<Host>(rig->buffer.data(), rig_channels, samples).starting_at(start);
      for (std::int64_t t = start; t < start + samples; ++t) {
        for (int c = 0; c < rig_channels; ++c) chunk(c, t) = static_cast<std::int16_t>(x(c, t));
      }
    }
    plain.enqueue(samples);
    if (start > 0 && random.chance(0.1)) {
      replayed.enqueue(samples);
    } else {
      const auto& graph = samples == buffer_samples ? long_graph : short_graph;
      ASSERT_EQ(cudaGraphLaunch(graph.get(), replayed.gpu.stream()), cudaSuccess);
    }
    plain.collect();
    replayed.collect();
    start += samples;
    if (start > 900 && start <= 900 + samples) {
      start += 11;  // As after a dropped buffer.
      for (GraphRig* rig : {&plain, &replayed}) rig->detector.reset(rig->gpu, start);
      continue;
    }
    if (!preprocess.drift.empty() && start > 3000) {
      const std::vector displacement(rig_channels, random.uniform(-40, 40));
      for (GraphRig* rig : {&plain, &replayed})
        rig->detector.set_displacement(rig->gpu, displacement);
    }
    if (random.chance(0.2)) {
      const auto caught_up = replayed.detector.catch_up(replayed.gpu).traces;
      EXPECT_EQ(caught_up.range().stop, start - trailing);
      EXPECT_EQ(caught_up.samples, plain.detector.relative().traces.samples);
    }
  }
  EXPECT_EQ(replayed.detector.running_noise(replayed.gpu).value().noise,
            plain.detector.running_noise(plain.gpu).value().noise);
  for (GraphRig* rig : {&plain, &replayed}) {
    const auto rest = rig->detector.finish(rig->gpu);
    copy(rig->gpu, rest.spikes, rig->on_host);
    rig->add(rest);
    rig->collect();
  }

  EXPECT_GT(plain.spikes.size(), 30);
  EXPECT_TRUE(same(hits_of(replayed.spikes), hits_of(plain.spikes)));
  const TemplateState<> state = replayed.templates.state(replayed.gpu);
  EXPECT_TRUE(same(state.means, plain.templates.state(plain.gpu).means));
  EXPECT_EQ(state.skips, Skips{});
}

TEST(LiveDetectorOnDevice, ReplayedGraphsGiveWhatPlainPushesDo) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_replays_as_pushes({});
}

TEST(LiveDetectorOnDevice, SoDoTheyThroughAStageThatTrails) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_replays_as_pushes({{6, 40}});
}

TEST(LiveDetectorOnDevice, SoDoTheyWithCleaningAndMatching) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  Random random(2);
  expect_replays_as_pushes({}, cleaning(rig_channels),
                           Matching{random_taps(random, 1, 45),
                                    random_weights(random, line(rig_channels, 2), rig_channels)});
}

TEST(LiveDetectorOnDevice, SoDoTheyWithHumArtefactsAndDrift) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_replays_as_pushes({}, full_cleaning(rig_channels));
}

struct MatchingRig {
  void enqueue(std::int64_t samples) {
    copy(gpu, matcher.push(gpu, time_major<Host>(buffer.data(), rig_channels, samples)).spikes,
         on_host);
  }

  UnitBank bank = made_up_units(rig_channels, 700, 2, 20, 45);  // More than the GPU has warps for.
  MatcherOptions options{
      .preprocess = PreprocessOptions{.band = Band{30000},
                                      .causal = true,
                                      .blanking = Blanking{.excluded = {{2000, 2300}}},
                                      .delays = std::vector(rig_channels, 0.25)},
      .live = true,
      .max_displacement = 20};
  StrictAllocator allocator;
  Context<Device> gpu = make_context<Device>(&allocator);
  Matcher<float, Device> matcher{gpu, rig_channels, 100, bank, options};
  Buffer<float, Host> buffer{gpu, std::int64_t{rig_channels} * 100};
  UnitSpikeList<Host> on_host{gpu, matcher.capacity()};
};

TEST(LiveMatcherOnDevice, ReplayedGraphsGiveWhatTheCpuDoes) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  MatchingRig rig;
  Random random(3);
  auto cpu = make_context<Host>();
  Matcher<float, Host> plain(cpu, rig_channels, 100, rig.bank, rig.options);
  const Placed<float, Host> x(cpu, firing(random, rig.bank, 4000, 9000).traces);
  const std::map<int, std::shared_ptr<CUgraphExec_st>> graphs{
      {7, capture(rig, 7)}, {30, capture(rig, 30)}, {100, capture(rig, 100)}};
  std::size_t count = 0;
  const auto expect_same = [&](const Matches<Host>& expected) {
    rig.gpu.wait();
    const UnitSpikes spikes = download(cpu, rig.on_host);
    EXPECT_TRUE(spikes == download(cpu, expected.spikes));
    count += spikes.size();
  };
  for (std::int64_t start = 0; start < 3900;) {
    const auto& [samples, graph] = *std::next(graphs.begin(), random.index(3));
    const auto chunk = x.view().slice({start, start + samples});
    copy(cpu, chunk, rig.buffer.span().subspan(0, std::int64_t{samples} * rig_channels));
    ASSERT_EQ(cudaGraphLaunch(graph.get(), rig.gpu.stream()), cudaSuccess);
    expect_same(plain.push(cpu, chunk));
    start += samples;
    if (random.chance(0.1)) {
      const std::vector displacement(rig_channels, random.uniform(-20, 20));
      rig.matcher.set_displacement(rig.gpu, displacement);
      plain.set_displacement(cpu, displacement);
    } else if (random.chance(0.05)) {
      start += 11;
      rig.matcher.reset(rig.gpu, start);
      plain.reset(cpu, start);
    }
  }
  copy(rig.gpu, rig.matcher.finish(rig.gpu).spikes, rig.on_host);
  expect_same(plain.finish(cpu));
  EXPECT_GT(count, 100);
}

TEST(LiveDetectorOnDevice, TheseCapturesDoNotAllowAllocation) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  GraphRig rig({});
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(rig.gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_THROW((Buffer<float, Device>(rig.gpu, 1 << 24)), OutOfMemory);
  EXPECT_NE(cudaStreamEndCapture(rig.gpu.stream(), &graph), cudaSuccess);
  cudaGetLastError();
}

}  // namespace
}  // namespace spikefront::test
