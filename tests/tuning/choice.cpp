#include <gtest/gtest.h>

#include <chrono>
#include <memory_resource>
#include <vector>

#include "folder.hpp"
#include "spikefront/reference.hpp"
#include "support/fixture.hpp"
#include "tuning/cache.hpp"
#include "tuning/race.hpp"
#include "tuning/tuner.hpp"

#if SPIKEFRONT_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace spikefront::test {
namespace {

using namespace detail;
using namespace std::chrono_literals;

constexpr auto never = Clock::time_point::max();
constexpr auto long_ago = Clock::time_point::min();

int winner_of(const std::vector<double>& seconds) {
  const auto time = [&](int candidate) { return seconds[candidate]; };
  return race(static_cast<int>(seconds.size()), time, never, never)->winner;
}

TEST(TuningRace, TheFastestWinsIfItClearlyBeatsTheDefault) {
  EXPECT_EQ(winner_of({1.0, 0.9, 0.5, 2.0}), 2);
  EXPECT_EQ(winner_of({1.0, 0.99, 1.5}), 0);
}

TEST(TuningRace, OneDisturbedTurnDoesNotDecide) {
  int turns = 0;
  const auto time = [&](int candidate) { return candidate == 0 ? 1.0 : turns++ == 0 ? 9.0 : 0.5; };
  EXPECT_EQ(race(2, time, never, never)->winner, 1);
}

TEST(TuningRace, TimeLimitsCutTheRounds) {
  int turns = 0;
  const auto time = [&](int) { return ++turns; };
  EXPECT_FALSE(race(3, time, never, long_ago));
  EXPECT_EQ(turns, 0);
  EXPECT_TRUE(race(3, time, long_ago, never));
  EXPECT_EQ(turns, 3);
}

constexpr Problem small_mean{&TuningOf<Host>::mean, 4, Layout::time_major, 8, 200};
const TuneRequest small_request{8, 200, {Layout::time_major}, std::chrono::milliseconds::max()};

class TuningChoice : public testing::Test {
 protected:
  Context<Host> context(int threads = 1) const {
    return Context<Host>({.threads = threads, .tuning = options});
  }

  Variant choice(const Problem& problem = small_mean, int threads = 1) const {
    auto fresh = context(threads);
    return choose_variant(fresh, problem);
  }

  /// Leaves `variant` in the cache as the only entry, for `small_mean` with one thread.
  void cache(Variant variant, int version = kernel_version) const {
    const std::string device = as_device_key("1 threads of " + context().name());
    folder.write(format_cache({{{version, device, class_of(small_mean)}, variant}}));
  }

  static Variant an_alternative() { return variants_of(small_mean).at(1); }

  CacheFolder folder;
  TuningOptions options = folder.options();
};

TEST_F(TuningChoice, AnOrdinaryCallTakesTheDefaultAndWritesNothing) {
  EXPECT_EQ(choice(), Variant{});
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(TuningChoice, ACachedChoiceServesItsClassAndDeviceAlone) {
  cache(an_alternative());
  EXPECT_EQ(choice(), an_alternative());
  EXPECT_EQ(choice({&TuningOf<Host>::mean, 4, Layout::time_major, 5, 256}), an_alternative());
  EXPECT_EQ(choice({&TuningOf<Host>::median, 4, Layout::time_major, 8, 200}), Variant{});
  EXPECT_EQ(choice({&TuningOf<Host>::mean, 8, Layout::time_major, 8, 200}), Variant{});
  EXPECT_EQ(choice({&TuningOf<Host>::mean, 4, Layout::channel_major, 8, 200}), Variant{});
  EXPECT_EQ(choice({&TuningOf<Host>::mean, 4, Layout::time_major, 9, 200}), Variant{});
  EXPECT_EQ(choice({&TuningOf<Host>::mean, 4, Layout::time_major, 8, 257}), Variant{});
  EXPECT_EQ(choice(small_mean, 2), Variant{});
  options.use_cache = false;
  EXPECT_EQ(choice(), Variant{});
}

TEST_F(TuningChoice, AStaleOrUnknownOrDamagedChoiceIsIgnored) {
  cache(an_alternative(), kernel_version - 1);
  EXPECT_EQ(choice(), Variant{});
  cache({.tile = -12345});
  EXPECT_EQ(choice(), Variant{});
  folder.write("{\"not\": a cache");
  EXPECT_EQ(choice(), Variant{});
}

TEST_F(TuningChoice, AForcedVariantComesFirst) {
  cache(an_alternative());
  auto cpu = context();
  force_variant(cpu, TuningOf<Host>::mean, Variant{.tile = 3});
  EXPECT_EQ(choose_variant(cpu, small_mean), Variant{.tile = 3});
  force_variant(cpu, TuningOf<Host>::mean, std::nullopt);
  EXPECT_EQ(choose_variant(cpu, small_mean), an_alternative());
}

TEST_F(TuningChoice, FirstUseTunesOnlyWithinItsBudgetAndWhatTheCacheLacks) {
  options.on_first_use = true;
  options.budget = 0ms;
  EXPECT_EQ(choice(), Variant{});
  EXPECT_TRUE(read_cache(folder.file()).empty());

  options.budget = 1h;
  const Variant tuned = choice();
  ASSERT_EQ(read_cache(folder.file()).size(), 1U);
  EXPECT_EQ(read_cache(folder.file()).begin()->second, tuned);

  cache(an_alternative());
  EXPECT_EQ(choice(), an_alternative());
}

TEST_F(TuningChoice, TuningNeedsNoHomeAndNoneOfTheCallersMemory) {
  const Variable own("SPIKEFRONT_CACHE", nullptr);
  const Variable xdg("XDG_CACHE_HOME", nullptr);
  const Variable home("HOME", nullptr);
  Context<Host> cpu({.threads = 1, .allocator = std::pmr::null_memory_resource()});
  const TuneReport report = tune(cpu, small_request);
  EXPECT_FALSE(report.stored);
  const TunedOperation& mean = report.operations.at(0);
  EXPECT_EQ(choose_variant(cpu, small_mean), variants_of(small_mean).at(mean.chosen));
}

TEST_F(TuningChoice, NoTimeMeansNoChoice) {
  auto cpu = context();
  const TuneReport report = tune(cpu, {.budget = 0ms});
  EXPECT_FALSE(report.stored);
  EXPECT_FALSE(report.operations.empty());
  for (const TunedOperation& tuned : report.operations) EXPECT_TRUE(tuned.candidates.empty());
}

TEST_F(TuningChoice, BadRequestsAreRefused) {
  auto cpu = context();
  EXPECT_TRUE(refused([&] { tune(cpu, {.channels = 0}); }, {"channels", "0"}));
  EXPECT_TRUE(refused([&] { tune(cpu, {.samples = -3}); }, {"samples", "-3"}));
  EXPECT_TRUE(refused([&] { tune(cpu, {.budget = -1ms}); }, {"budget", "-1"}));
}

template <class Space>
void expect_next_start_to_use_the_winners() {
  const CacheFolder folder;
  Context<Space> context({.tuning = folder.options()});
  const TuneReport report = tune(context, small_request);
  EXPECT_TRUE(report.stored);
  EXPECT_EQ(read_cache(folder.file()).size(), report.operations.size());

  Context<Space> next({.tuning = folder.options()});
  constexpr Problem problem{&TuningOf<Space>::mean, 4, Layout::time_major, 8, 200};
  const std::vector<Variant> variants = variants_of(problem);
  const TunedOperation& mean = report.operations.at(0);
  EXPECT_EQ(mean.operation, "mean");
  EXPECT_EQ(mean.candidates.size(), variants.size());
  EXPECT_EQ(choose_variant(next, problem), variants.at(mean.chosen));
}

template <class Space>
void expect_first_use_to_run_the_callers_work_once() {
  const CacheFolder folder;
  Context<Space> context({.tuning = {true, true, 1h, folder.path()}});
  auto values = upload(context, std::vector<float>{1, 2, 4, 10});
  Buffer<float, Space> reference(context, 1);
  const auto traces = time_major<Space>(values.data(), 4, 1);
  subtract_reference(context, traces, traces,
                     {.reference = time_major<Space>(reference.data(), 1, 1)});
  EXPECT_EQ(download(context, values), (std::vector<float>{-2, -1, 1, 7}));
  EXPECT_EQ(download(context, reference), std::vector<float>{3});
  EXPECT_EQ(read_cache(folder.file()).size(), 1U);
}

TEST(TuningOnHost, TheNextStartUsesTheWinners) { expect_next_start_to_use_the_winners<Host>(); }

TEST(TuningOnHost, FirstUseRunsTheCallersWorkOnce) {
  expect_first_use_to_run_the_callers_work_once<Host>();
}

#if SPIKEFRONT_HAS_CUDA
TEST(TuningOnDevice, TheNextStartUsesTheWinners) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_next_start_to_use_the_winners<Device>();
}

TEST(TuningOnDevice, FirstUseRunsTheCallersWorkOnce) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  expect_first_use_to_run_the_callers_work_once<Device>();
}

TEST(TuningOnDevice, NothingIsTunedDuringACapture) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  const CacheFolder folder;
  Context<Device> gpu({.tuning = {true, true, 1h, folder.path()}});
  ASSERT_EQ(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(choose_variant(gpu, small_mean), Variant{});
  EXPECT_TRUE(refused([&] { tune(gpu, small_request); }, {"captured"}));
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(gpu.stream(), &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}
#endif

}  // namespace
}  // namespace spikefront::test
