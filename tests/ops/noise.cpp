#include "spikefront/noise.hpp"

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr double quartile = 0.6744897501960817;

class NoiseTest : public TargetTest {
 protected:
  std::vector<double> noise(const Signals& x, const Placement& placement) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> traces(context, x, placement);
      Guarded<T, Space> levels(context, x.channels);
      measure_noise(context, traces.view(), levels.span());
      EXPECT_TRUE(same(traces.read(), x)) << "the input has changed";
      return cast<double>(levels.read());
    });
  }

  void expect_oracle(const Signals& x, const std::vector<Placement>& where = placements()) {
    const std::vector<double> expected = oracle::noise(x, precision());
    for (const Placement& placement : where) {
      EXPECT_TRUE(same(noise(x, placement), expected)) << x.samples << " samples, " << placement;
    }
  }

  /// Channel `c` is drawn from distribution number `c`, counted round.
  Signals of_every_distribution(int channels, int samples) {
    const std::vector<Distribution> distributions = all_distributions();
    std::vector<std::vector<double>> rows(channels);
    for (int c = 0; c < channels; ++c) {
      rows[c] = signals(samples, 1, distributions[c % distributions.size()]).values;
    }
    return Signals::of_channels(rows);
  }
};
SPIKEFRONT_ON_EVERY_TARGET(NoiseTest);

TEST_P(NoiseTest, IsTheScaledMedianOfTheMagnitudes) {
  const Signals x =
      Signals::of_channels({{1, -2, 4, -10}, {-32768, -32768, -32768, 5}, {0, 0, 0, 0}});
  const std::vector<double> levels =
      on_target([&]<class T, class Space>(Context<Space>& context, T) {
        return cast<double>(measure_noise(context, Placed<T, Space>(context, x).view()));
      });
  EXPECT_TRUE(same(levels, precision()(std::vector{3 / quartile, 32768 / quartile, 0.0})));
}

TEST_P(NoiseTest, OneNanAnywhereMakesItsChannelNan) {
  for (const int samples : {1, 6, 5000}) {
    Signals x = signals(4, samples, Distribution::gaussian);
    x(0, 0) = nan;
    x(1, samples / 2) = -nan;
    x(3, samples - 1) = nan;
    expect_oracle(x);
    EXPECT_TRUE(std::isnan(noise(x, {})[1]));
  }
}

TEST_P(NoiseTest, SampleCountsAroundEveryEdge) {
  for (const int samples : around({1, 4, 32, 256, 1024, 2048, 4096})) {
    expect_oracle(of_every_distribution(14, samples), one_of_each_layout(random));
  }
}

TEST_P(NoiseTest, ChannelCountsAroundEveryEdge) {
  for (const int channels : around({2, 5, 8, 16, 32, 64, 96, 256, 384, 512, 1024})) {
    expect_oracle(of_every_distribution(channels, channels < 100 ? 301 : 40),
                  one_of_each_layout(random));
  }
  for (const int channels : {1536, 5000, max_channels}) {
    expect_oracle(signals(channels, 4, Distribution::gaussian), one_of_each_layout(random));
  }
}

TEST_P(NoiseTest, LongChannelsOfEveryDistribution) {
  expect_oracle(of_every_distribution(16, 30000));
  // More equal values than a 16-bit counter holds.
  expect_oracle(of_every_distribution(3, 140001), one_of_each_layout(random));
}

TEST_P(NoiseTest, ChannelsThatASubsampleWouldMisjudge) {
  constexpr int samples = 40000;
  Signals x = signals(8, samples, Distribution::gaussian);
  for (int t = 0; t < samples; ++t) {
    if (t < samples / 3) x(0, t) = 0;
    if (t >= samples / 2) x(1, t) = 32767;
    if (t % 2 == 0) x(2, t) *= 1024;
    if (t % 16 == 0) x(3, t) *= 1024;
    if (t % 1000 < 64) x(4, t) = 0;
    x(5, t) = t;
    x(6, t) = t % 2 == 0 ? 1 : -1024;
    x(7, t) = precision()(30000 + x(7, t) / 1024);
  }
  expect_oracle(x, one_of_each_layout(random));
}

TEST(NoiseArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  std::vector<float> values(40);
  std::vector<float> three(3);
  const auto x = time_major<Host>(values.data(), 4, 10);
  EXPECT_TRUE(refused([&] { measure_noise(cpu, x, three); }, {"noise", "3", "4"}));
  EXPECT_TRUE(refused([&] { measure_noise(cpu, x, {&values[36], 4}); }, {"noise", "overlap"}));
}

}  // namespace
}  // namespace spikefront::test
