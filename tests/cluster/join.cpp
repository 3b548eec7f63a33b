#include <algorithm>
#include <numeric>

#include "spikefront/cluster.hpp"
#include "support/matching.hpp"

namespace spikefront::test {
namespace {

using Train = std::vector<std::int64_t>;

/// 500 spikes, 20 ms apart.
Train regular(std::int64_t first) {
  Train train(500);
  std::ranges::generate(train, [next = first - 600]() mutable { return next += 600; });
  return train;
}

Train both(const Train& a, const Train& b) {
  Train train;
  std::ranges::merge(a, b, std::back_inserter(train));
  return train;
}

class JoinUnits : public testing::Test {
 protected:
  /// The second unit starts as a copy of the first.
  JoinUnits() : bank(made_up_units(24, 1, 1)) {
    bank.units.push_back(bank.units[0]);
    bank.units[1].id = 1;
  }

  void scale_second(float factor) {
    for (UnitTemplate& each : bank.units[1].templates) {
      for (auto& weights : each.weights) {
        for (float& weight : weights) weight *= factor;
      }
    }
  }

  /// As far as the basis can hold that.
  void delay_second(int samples) {
    for (UnitTemplate& each : bank.units[1].templates) {
      const std::vector<float> waveform = bank.waveform(each);
      for (std::size_t slot = 0; slot < each.channels.size(); ++slot) {
        each.weights[slot] = {};
        for (int i = 0; i < std::ssize(bank.basis); ++i) {
          const int from = std::max(i % bank.width - samples, 0);
          each.weights[slot][i / bank.width] +=
              bank.basis[i] * waveform[from * bank.channels() + each.channels[slot]];
        }
      }
    }
  }

  SpikeTrains joined(const Train& first, const Train& second, const Motion& motion = {},
                     float second_amplitude = 1) {
    UnitSpikes spikes;
    for (const std::int64_t sample : first) spikes.push_back({sample, 0, {1, 900}});
    for (const std::int64_t sample : second) spikes.push_back({sample, 1, {second_amplitude, 100}});
    std::ranges::sort(spikes, {}, &UnitSpike::sample);
    return join_units(cpu, bank, spikes, motion);
  }

  Context<Host> cpu;
  UnitBank bank;
};

TEST_F(JoinUnits, OneNeuronWithTwoTimingsGetsThatOfItsLargerUnit) {
  delay_second(3);
  EXPECT_EQ(joined(regular(100), regular(400)), SpikeTrains{both(regular(100), regular(403))});
  Train fewer = regular(100);
  fewer.pop_back();
  Train earlier = regular(97);
  earlier.pop_back();
  EXPECT_EQ(joined(fewer, regular(400)), SpikeTrains{both(earlier, regular(400))});
}

TEST_F(JoinUnits, TwoNeuronsStayApartIfTheyFireTogetherOrLookDifferent) {
  Train independent = regular(400);
  for (int spike = 0; spike < 500; spike += 7) independent[spike] -= 280;
  EXPECT_EQ(joined(regular(100), independent), (SpikeTrains{regular(100), independent}));
  scale_second(0.55F);
  EXPECT_EQ(joined(regular(100), regular(400)), (SpikeTrains{regular(100), regular(400)}));
}

TEST_F(JoinUnits, TakingTurnsSpeaksForOneNeuronOnlyIfTheTissueHasMoved) {
  scale_second(0.55F);
  const Train early = regular(100);
  const Train late = regular(300'100);
  const Motion motion{{0, {{9.99, 10}, {0}, {-5, 5}}}};
  EXPECT_EQ(joined(early, late, motion), SpikeTrains{both(early, late)});
  EXPECT_EQ(joined(early, late), (SpikeTrains{early, late}));
}

TEST_F(JoinUnits, AnEchoIsLeftOutButNotANeuronThatFollowsAnotherLoosely) {
  scale_second(0.2F);
  EXPECT_EQ(joined(regular(100), regular(150)), SpikeTrains{regular(100)});
  Train follower = regular(130);
  for (int spike = 0; spike < 500; ++spike) follower[spike] += spike % 45;
  EXPECT_EQ(joined(regular(100), follower), (SpikeTrains{regular(100), follower}));
}

TEST_F(JoinUnits, SpikesFarSmallerThanTheirTemplateAreNotLearntFrom) {
  EXPECT_EQ(joined(regular(100), regular(400), {}, 0.3F), SpikeTrains{regular(100)});
  EXPECT_TRUE(joined({}, {}).empty());
}

TEST_F(JoinUnits, RefusesSpikesOutOfOrderOrOfNoUnit) {
  const auto join = [&](const UnitSpikes& spikes) {
    return [this, spikes] { std::ignore = join_units(cpu, bank, spikes); };
  };
  EXPECT_TRUE(refused(join({{9, 0, {}}, {8, 0, {}}}), {"ordered by time"}));
  EXPECT_TRUE(refused(join({{9, 2, {}}}), {"unit 2"}));
}

}  // namespace
}  // namespace spikefront::test
