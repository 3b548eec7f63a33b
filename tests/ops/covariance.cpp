#include "spikefront/covariance.hpp"

#include "support/cleaning.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

class CovarianceTest : public TargetTest {
 protected:
  /// Adds the samples in calls that end at `cuts`, and then the rest. No `rows` means all pairs.
  std::vector<double> covariance(const Signals& x, const Placement& placement = {},
                                 std::vector<std::int64_t> cuts = {},
                                 const oracle::Rows& rows = {}) {
    cuts.push_back(x.samples);
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> traces(context, x, placement);
      auto sums =
          rows.empty() ? Covariance(context, x.channels) : Covariance(context, channel_rows(rows));
      for (const std::int64_t cut : cuts) {
        sums.add(context,
                 traces.view().slice(shifted({sums.samples(), cut}, placement.first_sample)));
      }
      EXPECT_EQ(sums.samples(), x.samples);
      const Eigen::MatrixXd matrix = sums.matrix(context);
      return std::vector(matrix.data(), matrix.data() + matrix.size());
    });
  }

  void expect_oracle(const Signals& x) {
    const std::vector<double> expected = oracle::covariance(x, precision());
    for (const Placement& placement : one_of_each_layout(random)) {
      EXPECT_TRUE(same(covariance(x, placement), expected))
          << x.channels << " by " << x.samples << ", " << placement;
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(CovarianceTest);

TEST_P(CovarianceTest, IsTheMeanProductAndKeepsANanToItsChannel) {
  EXPECT_TRUE(same(covariance(Signals::of_channels({{1, 3}, {10, 20}, {nan, 1}})),
                   {5, 35, nan, 35, 250, nan, nan, nan, nan}));
}

TEST_P(CovarianceTest, SizesAroundEveryEdge) {
  for (const int samples : around({1, 16, 32, 128, 1024, 2048})) {
    expect_oracle(signals(3, samples, Distribution::gaussian));
  }
  for (const int channels : around({2, 16, 64, 128})) {
    expect_oracle(signals(channels, 35, Distribution::gaussian));
  }
}

TEST_P(CovarianceTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    expect_oracle(signals(18, 20, distribution));
  }
}

TEST_P(CovarianceTest, HowTheSamplesAreCutChangesNoBit) {
  const Signals x = signals(17, 5200, Distribution::gaussian);
  const std::vector<double> expected = oracle::covariance(x, precision());
  for (const Placement& placement : one_of_each_layout(random)) {
    EXPECT_TRUE(same(covariance(x, placement, {1, 1, 1023, 1024, 1025, 4096}), expected));
    EXPECT_TRUE(same(covariance(x, placement, {1000, 2100, 2101, 5119, 5121}), expected));
  }
}

TEST_P(CovarianceTest, OnlyThePairsWithinARowAreWorkedOut) {
  const Signals x = signals(200, 20, Distribution::gaussian);
  const std::vector<double> all = oracle::covariance(x, precision());
  oracle::Rows far_apart(200);
  far_apart[9] = {199, 3, 70};
  for (const oracle::Rows& rows : {line(200, 5), far_apart, oracle::Rows(200)}) {
    std::vector<double> expected(all.size(), nan);
    for (const std::vector<int>& row : rows) {
      for (const int i : row) {
        for (const int j : row) expected[i * 200 + j] = all[i * 200 + j];
      }
    }
    EXPECT_TRUE(same(covariance(x, {}, {7}, rows), expected));
  }
}

TEST(CovarianceArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  EXPECT_TRUE(refused([&] { Covariance(cpu, 0); }, {"1 to 16384", "not 0"}));
  EXPECT_TRUE(refused([&] { Covariance(cpu, 16385); }, {"1 to 16384", "not 16385"}));
  EXPECT_TRUE(refused([&] { Covariance(cpu, channel_rows({{0}, {2}})); }, {"channel 2"}));
  std::vector<float> values(40);
  Covariance covariance(cpu, 3);
  const auto add = [&] { covariance.add(cpu, time_major<Host>(values.data(), 4, 10)); };
  EXPECT_TRUE(refused(add, {"3 channels", "4"}));
  const Covariance taken = std::move(covariance);
  EXPECT_TRUE(refused(add, {"moved from"}));
}

}  // namespace
}  // namespace spikefront::test
