#include "spikefront/run/sort.hpp"

#include <algorithm>

#include "run/inputs.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::test {
namespace {

class SortRun : public RunTest {
 protected:
  static run::SortPlan short_plan() {
    return run::plan_sort(simulated(4, 6),
                          {.run = {.device = device()}, .processing = {.clean = false}});
  }

  std::vector<double> times() const {
    return io::read_npy(folder / "spike_times.npy").to_doubles();
  }
};

TEST_P(SortRun, NamesEachStepAndCancellingInTheLastLeavesAnEarlierResultWhole) {
  const run::SortPlan plan = short_plan();
  std::vector<std::string> steps;
  const auto listen = [&](const run::Progress& progress) {
    if (steps.empty() || steps.back() != progress.step) steps.emplace_back(progress.step);
  };
  const run::Summary summary = run::sort(plan, {folder}, {.progress = listen});
  EXPECT_EQ(steps, (std::vector<std::string>{"Detecting", "Extracting features", "Clustering",
                                             "Learning templates", "Matching clusters",
                                             "Learning templates", "Matching"}));
  const std::vector<double> earlier = times();
  EXPECT_EQ(std::ssize(earlier), summary.count);
  EXPECT_GT(summary.units, 0);
  for (const char* step : {"Clustering", "Matching"}) {
    steps = {""};
    const run::Observer observer{.progress = listen,
                                 .cancelled = [&] { return steps.back() == step; }};
    EXPECT_THROW(run::sort(plan, {folder, true}, observer), run::Cancelled) << step;
    EXPECT_EQ(times(), earlier);
  }
}

TEST_P(SortRun, TakesTheCallersClusteringAndChecksWhatItGives) {
  run::SortPlan plan = short_plan();
  plan.clustering = [](const SpikeSample& sample) {
    const auto spikes = [](const HomeSpikes& home) { return home.samples.size(); };
    return SpikeTrains{{}, std::ranges::max(sample.homes, {}, spikes).samples};
  };
  EXPECT_EQ(run::sort(plan, {folder}).units, 1);
  plan.clustering = [](const SpikeSample&) { return SpikeTrains{{180'000}}; };
  EXPECT_TRUE(refused([&] { run::sort(plan, {folder, true}); }, {"sample 180000 is outside"}));
}

SPIKEFRONT_ON_EVERY_BACK_END(SortRun);

}  // namespace
}  // namespace spikefront::test
