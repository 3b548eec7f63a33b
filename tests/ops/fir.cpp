#include "spikefront/fir.hpp"

#include <complex>
#include <numbers>

#include "support/cleaning.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

class FirTest : public TargetTest {
 protected:
  Signals filtered(const Signals& x, const Taps& taps, const Placement& placement = {},
                   SampleRange wanted = {}) {
    const SampleRange range = wanted.within({0, x.samples});
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> input(context, x, placement);
      Placement of_output = placement;
      of_output.first_sample += range.start;
      of_output.row_gap *= 2;
      const Placed<T, Space> output(context, x.channels, range.size(), of_output);
      FirFilter<T, Space>(context, taps).apply(context, input.view(), output.view());
      return output.read();
    });
  }

  void expect_oracle(const Signals& x, const Taps& taps) {
    const Signals expected = oracle::fir(x, taps, precision());
    for (const Placement& placement : one_of_each_layout(random)) {
      EXPECT_TRUE(same(filtered(x, taps, placement), expected))
          << x.channels << " channels, " << x.samples << " samples, " << taps.length << " taps, "
          << placement;
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(FirTest);

TEST_P(FirTest, WeighsTheSamplesAboutTheOriginAndRepeatsTheEnds) {
  const Signals x = Signals::of_channels({{1, 2, 3, 4}, {5, 6, 7, 8}});
  EXPECT_TRUE(same(filtered(x, {{100, 10, 1}, 3, 1}),
                   Signals::of_channels({{112, 123, 234, 344}, {556, 567, 678, 788}})));
  EXPECT_TRUE(same(filtered(x, {{10, 1, 1, 0}, 2, 0}),
                   Signals::of_channels({{12, 23, 34, 44}, {5, 6, 7, 8}})));
}

TEST_P(FirTest, TapCountsAroundEveryEdge) {
  for (const int length : around({2, 5, 12, 16, 24, 45, 255})) {
    const Signals x = signals(9, 2 * length + 70, Distribution::gaussian);
    expect_oracle(x, random_taps(random, length % 2 == 0 ? 9 : 1, length));
  }
  expect_oracle(signals(2, 3, Distribution::gaussian), random_taps(random, 2, 256));
}

TEST_P(FirTest, SizesAroundEveryEdge) {
  for (const int samples : around({1, 8, 16, 32, 128, 288, 544, 16384})) {
    expect_oracle(signals(samples < 1000 ? 13 : 1, samples, Distribution::gaussian),
                  random_taps(random, 1, 12));
  }
  for (const int channels : around({2, 8, 16, 32, 384})) {
    expect_oracle(signals(channels, 45, Distribution::gaussian), random_taps(random, channels, 12));
  }
  expect_oracle(signals(max_channels, 2, Distribution::ties), random_taps(random, max_channels, 2));
}

TEST_P(FirTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    expect_oracle(signals(21, 90, distribution), random_taps(random, 21, 5));
  }
}

TEST_P(FirTest, AnyStretchOfTheOutputIsAsInTheWhole) {
  const Signals x = signals(35, 700, Distribution::gaussian);
  const Taps taps = random_taps(random, 35, 17);
  const Signals whole = oracle::fir(x, taps, precision());
  for (const Placement& placement : placements()) {
    for (const SampleRange range : {SampleRange{0, 1}, {3, 690}, {300, 330}, {699, 700}, {9, 9}}) {
      EXPECT_TRUE(same(filtered(x, taps, placement, range), whole.slice(range.start, range.stop)))
          << range.start << ", " << placement;
    }
  }
}

TEST_P(FirTest, NoDelayIsACopy) {
  const Signals x = signals(3, 100, Distribution::every_exponent);
  EXPECT_TRUE(same(filtered(x, delay_taps({0})), x));
}

TEST(DelayTaps, DelayASignalUpToAThirdOfTheRate) {
  std::vector<double> delays(27);
  for (int i = 0; i < 27; ++i) delays[i] = i / 26.0;
  const Taps taps = delay_taps(delays);
  ASSERT_EQ(taps.weights.size(), 12 * delays.size());
  for (int i = 0; i < 27; ++i) {
    double squares = 0;
    for (int step = 0; step < 200; ++step) {
      const double angle = 2 * std::numbers::pi / 3 * (step + 0.5) / 200;
      std::complex<double> error = -std::polar(1.0, -angle * delays[i]);
      for (int k = 0; k < taps.length; ++k) {
        error += taps.weights[i * taps.length + k] * std::polar(1.0, angle * (k - taps.origin));
      }
      squares += std::norm(error);
    }
    EXPECT_LT(std::sqrt(squares / 200), 1e-3) << delays[i];
  }
}

TEST(FirArguments, BadOnesAreRefused) {
  using Filter = FirFilter<float, Host>;
  auto cpu = make_context<Host>();
  for (const double delay : {-0.1, 1.5, nan}) {
    EXPECT_TRUE(refused([&] { return delay_taps({delay}); }, {"delay", "0 to 1"}));
  }
  EXPECT_TRUE(refused([&] { return delay_taps({}); }, {"delays", "0 channels"}));
  EXPECT_TRUE(refused([&] { Filter(cpu, {}); }, {"length is 0"}));
  EXPECT_TRUE(refused([&] { Filter(cpu, {std::vector(257, 1.0), 257}); }, {"length is 257"}));
  EXPECT_TRUE(refused([&] { Filter(cpu, {{1, 2}, 2, 2}); }, {"origin is 2"}));
  EXPECT_TRUE(refused([&] { Filter(cpu, {{1, 2, 3}, 2}); }, {"3 weights", "rows of 2"}));
  EXPECT_TRUE(refused([&] { Filter(cpu, {{1, 1e300}, 2}); }, {"weight 1", "finite"}));

  std::vector<float> values(80);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[40], 4, 10);
  Filter filter(cpu, delay_taps({0.5}));
  const auto onto = [&](Traces<float, Host> output) {
    return [&, output] { filter.apply(cpu, x, output); };
  };
  EXPECT_TRUE(refused(onto(x), {"overlap"}));
  EXPECT_TRUE(refused(onto(y.starting_at(1)), {"[1, 11)", "[0, 10)"}));
  EXPECT_TRUE(refused(onto(time_major<Host>(y.data, 3, 10)), {"4 channels", "3"}));
  EXPECT_TRUE(refused(onto(channel_major<Host>(y.data, 4, 10)), {"layouts"}));
  filter = Filter(cpu, delay_taps({0, 0.5}));
  EXPECT_TRUE(refused(onto(y), {"2 channels", "4"}));
  const Filter taken = std::move(filter);
  EXPECT_TRUE(refused(onto(y), {"moved from"}));
}

}  // namespace
}  // namespace spikefront::test
