#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "spikefront/run/detect.hpp"
#include "spikefront/run/simulate.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {

class RunTest : public TargetTest {
 protected:
  void SetUp() override {
    TargetTest::SetUp();
    std::string name = testing::TempDir() + "spikefront-run-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static run::Input simulated(int columns, double seconds, std::uint64_t seed = 0) {
    return run::plan_simulate({.columns = columns, .seconds = seconds, .seed = seed}).input;
  }

  static run::DeviceChoice device() {
    return {GetParam().device ? run::DeviceChoice::Kind::cuda : run::DeviceChoice::Kind::cpu};
  }

  /// With their channels as columns.
  template <class Space>
  static Hits spikes_of(Context<Space>& context, const run::DetectPlan& plan,
                        const run::Observer& observer = {}) {
    Hits spikes;
    const auto take = [&](const run::Batch<Space>& batch) {
      for (const auto [sample, channel, value] : download(context, batch.spikes)) {
        spikes.push_back({sample, plan.columns()[channel], value});
      }
    };
    const run::Summary summary = run::detect(context, plan, take, observer);
    EXPECT_EQ(summary.count, std::ssize(spikes));
    return spikes;
  }

  std::filesystem::path folder;
};

}  // namespace spikefront::test
