// A stage knows each sample's number in the recording: offline, live, and in a replayed graph.

#include <cuda_runtime.h>

#include <numeric>

#include "spikefront/stream/detector.hpp"
#include "stream/stage.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr int chunk_samples = 10;
constexpr std::int64_t first_sample = 5000;

template <class Space>
SPIKEFRONT_HD void write_numbers(Traces<float, Space> output, detail::SampleClock clock) {
  for (std::int64_t t = output.range().start; t < output.range().stop; ++t) {
    output(0, t) = static_cast<float>(clock(t));
  }
}

__global__ void number_samples(Traces<float, Device> output, detail::SampleClock clock) {
  write_numbers(output, clock);
}

/// Puts out the samples' numbers, three samples late.
template <class Space>
class NumberingStage final : public detail::Stage<float, Space> {
 public:
  detail::Reach reach() const override { return {.after = 3}; }

  void apply(Context<Space>& context, Traces<const float, Space> /*input*/,
             Traces<float, Space> output, detail::SampleClock clock) override {
    if constexpr (std::same_as<Space, Host>) {
      write_numbers(output, clock);
    } else {
      number_samples<<<1, 1, 0, context.stream()>>>(output, clock);
    }
  }
};

template <class Space>
Detector<float, Space> numbering_detector(Context<Space>& context, bool live) {
  detail::Stages<float, Space> stages;
  stages.push_back(std::make_unique<NumberingStage<Space>>());
  const std::vector<float> threshold{1};
  DetectorOptions options;  // nvcc 12.0 cannot skip its fields in a list.
  options.live = live;
  Detector<float, Space> detector(context, 1, chunk_samples, threshold, options, std::move(stages));
  detector.reset(context, first_sample);
  return detector;
}

template <class Space>
void expect_own_numbers(Context<Space>& context, Traces<const float, Space> traces) {
  ASSERT_GT(traces.first_sample, first_sample);
  ASSERT_GT(traces.samples, 0);
  std::vector<float> numbers(traces.samples);
  std::iota(numbers.begin(), numbers.end(), static_cast<float>(traces.first_sample));
  EXPECT_EQ(download(context, Span<const float, Space>{traces.data, traces.samples}), numbers);
}

template <class Space>
void expect_numbered_pushes(Context<Space> context) {
  const auto zeros = upload(context, std::vector<float>(chunk_samples));
  const auto chunk = time_major<Space>(zeros.data(), 1, chunk_samples);
  for (const bool live : {false, true}) {
    auto detector = numbering_detector(context, live);
    for (int push = 0; push < 30; ++push) (void)detector.push(context, chunk);
    expect_own_numbers(context, detector.push(context, chunk).traces);
  }
}

TEST(SampleClock, NumbersSamplesAsTheRecordingDoes) {
  expect_numbered_pushes(make_context<Host>());
}

TEST(SampleClockOnDevice, NumbersSamplesAsTheRecordingDoes) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_numbered_pushes(make_context<Device>());
}

TEST(SampleClockOnDevice, MovesOnWithEachReplayOfAGraph) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  auto gpu = make_context<Device>();
  const auto zeros = upload(gpu, std::vector<float>(chunk_samples));
  auto detector = numbering_detector(gpu, true);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  (void)detector.push(gpu, time_major<Device>(zeros.data(), 1, chunk_samples));
  ASSERT_EQ(cudaStreamEndCapture(gpu.stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
  for (int push = 0; push < 30; ++push)
    EXPECT_EQ(cudaGraphLaunch(replay, gpu.stream()), cudaSuccess);
  expect_own_numbers(gpu, detector.catch_up(gpu).traces);
  EXPECT_EQ(detector.next_sample(), first_sample + std::int64_t{30} * chunk_samples);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace spikefront::test
