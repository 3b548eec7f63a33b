// What a caller's own CUDA code does with the library: Thrust vectors, kernels, streams and graphs.

#include <cuda_runtime.h>

#include "spikefront/interop/thrust.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/probe.hpp"
#include "spikefront/reference.hpp"
#include "support/chain.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

/// Labels each peak with the neighbouring channel that has the lowest value at its sample.
__global__ void label_by_neighbour(ListRef<float, Device> peaks, Traces<const float, Device> traces,
                                   NeighboursRef<Device> neighbours,
                                   Span<std::int32_t, Device> labels) {
  for (std::int64_t i = threadIdx.x; i < peaks.size(); i += blockDim.x) {
    const Entry<float> peak = peaks[i];
    const auto row = neighbours[peak.channel];
    labels[i] = row[0];
    for (int k = 1; k < row.size(); ++k) {
      if (traces(row[k], peak.sample) < traces(labels[i], peak.sample)) labels[i] = row[k];
    }
  }
}

/// Eigen's device code is there, though the library's headers were the first to include it.
__global__ void square_length(Span<float, Device> values) {
  const Eigen::Vector3f vector(values[0], values[1], values[2]);
  values[0] = vector.dot(vector);
}

class DeviceInterop : public testing::Test {
 protected:
  void SetUp() override {
    SPIKEFRONT_SKIP_WITHOUT_GPU();
    ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  }
  void TearDown() override {
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  Context<Device> context_on_stream() {
    return Context<Device>(stream, {.tuning = {.use_cache = false}});
  }

  cudaStream_t stream = nullptr;
};

TEST_F(DeviceInterop, ThrustVectorsAreViewedWithoutACopy) {
  auto gpu = context_on_stream();
  thrust::device_vector<float> values = std::vector<float>{1, 2, 4, 10, 0, 0, 2, 2};
  const auto x = as_traces(values, 4, Layout::time_major);
  subtract_reference(gpu, x, x);
  const thrust::device_vector<float>& constant = values;
  EXPECT_EQ(x.data, thrust::raw_pointer_cast(values.data()));
  EXPECT_TRUE(same(cast<double>(download(gpu, as_span(constant))), {-2, -1, 1, 7, -1, -1, 1, 1}));
  EXPECT_EQ(as_traces(constant, 2, Layout::channel_major).pitch, 4);
  EXPECT_TRUE(
      refused([&] { as_traces(values, 3, Layout::time_major); }, {"8 values", "3 channels"}));
}

TEST_F(DeviceInterop, AKernelReadsViewsAndListsOnTheSameStream) {
  auto gpu = context_on_stream();
  EXPECT_EQ(gpu.stream(), stream);
  const Signals x = Signals::of_channels({{0, -6, 0, 0, 0}, {0, -9, 0, -1, 0}, {0, 0, 0, -7, 0}});
  const Neighbours<Device> neighbours(gpu, channel_rows(line(3, 1)));
  const auto heights = upload(gpu, std::vector<float>(3, 5));
  for (const Placement& placement : placements()) {
    const Placed<float, Device> traces(gpu, x, placement);
    const PeakList<float, Device> peaks(gpu, 8);
    Guarded<std::int32_t, Device> labels(gpu, 3);
    find_peaks(gpu, traces.view(), heights, peaks);
    label_by_neighbour<<<1, 32, 0, stream>>>(peaks.ref(), traces.view(), neighbours.ref(),
                                             labels.span());
    EXPECT_EQ(labels.read(), (std::vector<std::int32_t>{1, 1, 2})) << placement;
  }
}

TEST_F(DeviceInterop, AKernelUsesEigen) {
  auto gpu = context_on_stream();
  auto values = upload(gpu, std::vector<float>{1, 2, 3});
  square_length<<<1, 1, 0, stream>>>(values.span());
  EXPECT_EQ(download(gpu, values)[0], 14);
}

TEST_F(DeviceInterop, ACapturedChainStaysValidAfterALargerCall) {
  Random random(1);
  const Signals first = random.recording(64, 3000);
  const Signals second = random.recording(64, 3000);
  const Signals larger = random.recording(384, 9000);
  for (const Layout layout : {Layout::time_major, Layout::channel_major}) {
    auto gpu = context_on_stream();
    Chain<Device> chain(gpu, first, layout);
    chain.run(gpu);

    // In this mode, an allocation or a wait makes the capture fail.
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(chain.run(gpu));
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);

    Chain<Device> larger_chain(gpu, larger, layout);
    larger_chain.run(gpu);

    auto cpu = make_context<Host>();
    for (const Signals* recording : {&second, &first}) {
      Chain<Host> expected(cpu, *recording);
      expected.run(cpu);
      copy(gpu, expected.recording(), chain.recording());
      ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
      EXPECT_TRUE(same(chain.results(gpu), expected.results(cpu)));
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
}

}  // namespace
}  // namespace spikefront::test
