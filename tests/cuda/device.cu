// Which GPU a context works on, how much shared memory it may use there, and graphs.

#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <future>

#include "cuda/launch.cuh"
#include "spikefront/core/buffer.hpp"
#include "spikefront/covariance.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/matrices.hpp"
#include "spikefront/matrix.hpp"
#include "support/cleaning.hpp"
#include "support/fixture.hpp"
#include "tuning/tuner.hpp"

namespace spikefront::test {
namespace {

template <class Function>
Function driver_function(const char* name) {
  return reinterpret_cast<Function>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

bool thread_has_context() {
  CUcontext context = nullptr;
  EXPECT_EQ(driver_function<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent")(&context), CUDA_SUCCESS);
  return context != nullptr;
}

bool card_has_context(int device) {
  const auto state =
      driver_function<PFN_cuDevicePrimaryCtxGetState_v7000>("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  EXPECT_EQ(state(device, &flags, &active), CUDA_SUCCESS);
  return active != 0;
}

__global__ void mark(int* value) { *value = 7; }

/// Declares 2 KB of shared memory.
__global__ void mark_through_shared(int* value) {
  __shared__ volatile int cells[512];
  cells[*value % 512] = 7;
  *value = cells[*value % 512];
}

class DeviceChoice : public testing::Test {
 protected:
  void SetUp() override { SPIKEFRONT_SKIP_WITHOUT_GPU(); }
};

TEST_F(DeviceChoice, AThreadWithNoContextHasNoneAfterAVisitToACard) {
  auto gpu = make_context<Device>();
  auto value = upload(gpu, std::vector{0});
  detail::open_device(gpu.device());
  std::async(std::launch::async, [&] {
    EXPECT_EQ(detail::current_device(), 0);
    EXPECT_FALSE(thread_has_context());
    {
      const detail::PushedDevice visit(gpu.device());
      EXPECT_TRUE(thread_has_context());
      detail::launch(gpu, "mark", mark, {1, 1}, value.data());
      const Buffer<int, Device> brief(gpu, 1);
    }
    EXPECT_FALSE(thread_has_context());
  }).get();
  EXPECT_EQ(download(gpu, value)[0], 7);
}

TEST_F(DeviceChoice, AStreamNamesItsCardEvenWhileItIsCaptured) {
  auto owner = make_context<Device>();
  EXPECT_EQ(detail::device_of(owner.stream()), owner.device());
  EXPECT_EQ(detail::device_of(cudaStreamPerThread), std::nullopt);
  EXPECT_TRUE(refused([&] { return Context<Device>(owner.stream(), {.device = 1}); },
                      {"device is 1", "stream is on GPU 0"}));

  ASSERT_EQ(cudaStreamBeginCapture(owner.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(Context<Device>(owner.stream()).device(), owner.device());
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(owner.stream(), &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

/// The exit status of a process that asks about GPU 0, and works on GPU 1 if there is one.
int work_away_from_first_card() {
  int cards = 0;
  cudaGetDeviceCount(&cards);
  if (detail::current_device() != 0 || gpu_status(cards).usable) return 1;
  if (cards > 1) {
    Context<Device> gpu({.device = 1});
    Context<Device> on_its_stream(gpu.stream());
    auto value = upload(on_its_stream, std::vector{0});
    const Buffer<int, Host> pinned(gpu, 1);
    detail::launch(gpu, "mark", mark, {1, 1}, value.data());
    if (on_its_stream.device() != 1 || download(gpu, value)[0] != 7) return 2;
  }
  return card_has_context(0) ? 3 : 0;
}

// No SetUp, because the check for a GPU takes a context on GPU 0, in the child as well.
TEST(DeviceChoiceDeathTest, CardZeroGetsNoContextUnlessItIsChosen) {
  if (int cards = 0; cudaGetDeviceCount(&cards) != cudaSuccess)
    GTEST_SKIP() << "no GPU: none found";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(work_away_from_first_card()), testing::ExitedWithCode(0), "");
}

using DeviceLimit = DeviceChoice;

TEST_F(DeviceLimit, ALaunchAboveALoweredLimitOfSharedMemoryFails) {
  constexpr std::size_t limit = std::size_t{56} * 1024;
  auto gpu = make_context<Device>();
  auto value = upload(gpu, std::vector{0});
  const auto launch = [&](void (*kernel)(int*), std::size_t bytes) {
    detail::launch(gpu, "mark", kernel, {1, 1, bytes}, value.data());
  };
  launch(mark, limit + 1);
  detail::limit_shared_memory(gpu, limit);
  const std::size_t most = gpu.state().max_shared_bytes;
  EXPECT_LE(most, limit);
  EXPECT_NO_THROW(launch(mark, most));
  EXPECT_THROW(launch(mark, most + 1), CudaError);
  EXPECT_THROW(launch(mark_through_shared, most), CudaError);
  EXPECT_EQ(download(gpu, value)[0], 7);
}

std::vector<double> entries_of(const Eigen::MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

using DeviceGraph = DeviceChoice;

TEST_F(DeviceGraph, ReplaysOfTheCleaningStepsFollowNewInput) {
  constexpr int channels = 70;
  constexpr std::int64_t chunk = 600;
  auto gpu = make_context<Device>();
  const Signals x = Random(2).signals(channels, 4 * chunk, Distribution::gaussian);
  const Taps taps = delay_taps({0.25});
  const oracle::Rows rows = line(channels, 3);
  const ChannelWeights weights = smoothing_matrix(staggered_sites(channels));

  const Placed<float, Device> recording(gpu, x);
  const Placed<float, Device> a(gpu, channels, chunk, {});
  const Placed<float, Device> b(gpu, channels, chunk, {});
  const FirFilter<float, Device> shift(gpu, taps);
  const Rings<Device> rings(gpu, channel_rows(rows));
  const ChannelMatrix<float, Device> matrix(gpu, weights);
  Covariance<Device> covariance(gpu, channels);
  const auto chain = [&] {
    covariance.add(gpu, a.view());
    shift.apply(gpu, a.view(), b.view());
    subtract_local_reference(gpu, b.view(), rings, a.view());
    matrix.apply(gpu, a.view(), b.view());
  };
  copy(gpu, recording.view().slice({0, chunk}), a.view());
  chain();

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  chain();
  ASSERT_EQ(cudaStreamEndCapture(gpu.stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  for (std::int64_t start = chunk; start < x.samples; start += chunk) {
    copy(gpu, recording.view().slice({start, start + chunk}), a.view());
    ASSERT_EQ(cudaGraphLaunch(replay, gpu.stream()), cudaSuccess);
    const Signals delayed = oracle::fir(x.slice(start, start + chunk), taps, in_float);
    const Signals referenced = oracle::subtract_ring_medians(delayed, rows, in_float);
    EXPECT_TRUE(same(b.read(), oracle::multiply(weights, referenced, in_float)));
  }
  EXPECT_TRUE(same(entries_of(covariance.matrix(gpu)), oracle::covariance(x, in_float)));
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

using HugeDevicePitch = DeviceChoice;

TEST_F(HugeDevicePitch, TheCleaningStepsReachValuesMoreThan2To31Apart) {
  auto gpu = make_context<Device>();
  if (gpu.free_memory() < std::size_t{15} << 30) GTEST_SKIP() << "needs 15 GiB on the card";
  constexpr std::int64_t span = std::int64_t{5} << 29;
  Buffer<float, Device> values(gpu, span + 2048);
  Random random(4);
  // Three time-major samples lie more than 2^32 bytes apart.
  for (const int samples : {3, 41, 700}) {
    const Layout layout = samples < 700 ? Layout::time_major : Layout::channel_major;
    const Signals x = random.signals(5, samples, Distribution::gaussian);
    const Placed<float, Device> packed(gpu, x, {layout});
    Traces<float, Device> input = packed.view();
    input.data = values.data();
    input.pitch = span / (input.rows() - 1);
    Traces<float, Device> output = input;
    output.data += 1024;
    copy(gpu, packed.view(), input);
    const auto result = [&] {
      copy(gpu, output, packed.view());
      return packed.read();
    };

    const Taps taps = random_taps(random, 5, 12);
    FirFilter<float, Device>(gpu, taps).apply(gpu, input, output);
    EXPECT_TRUE(same(result(), oracle::fir(x, taps, in_float)));
    const oracle::Rows rows = line(5, 2);
    const ChannelWeights weights = random_weights(random, rows, 5);
    ChannelMatrix<float, Device>(gpu, weights).apply(gpu, input, output);
    EXPECT_TRUE(same(result(), oracle::multiply(weights, x, in_float)));
    subtract_local_reference(gpu, input, Rings<Device>(gpu, channel_rows(rows)), output);
    EXPECT_TRUE(same(result(), oracle::subtract_ring_medians(x, rows, in_float)));
    Covariance<Device> covariance(gpu, 5);
    covariance.add(gpu, input);
    EXPECT_TRUE(same(entries_of(covariance.matrix(gpu)), oracle::covariance(x, in_float)));
  }
}

using DeviceCovariance = DeviceChoice;

TEST_F(DeviceCovariance, ACallThatOutgrowsItsScratchMemoryEqualsTheCpu) {
  const Signals x = Random(2).signals(2600, 4200, Distribution::gaussian, in_double);
  const auto covariance_on = [&](auto context, auto space) {
    using Space = decltype(space);
    Covariance<Space> covariance(context, x.channels);
    covariance.add(context, Placed<double, Space>(context, x).view());
    return covariance.matrix(context);
  };
  EXPECT_TRUE(covariance_on(make_context<Device>(), Device{}) ==
              covariance_on(make_context<Host>(), Host{}));
}

}  // namespace
}  // namespace spikefront::test
