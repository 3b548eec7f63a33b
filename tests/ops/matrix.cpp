#include "spikefront/matrix.hpp"

#include <algorithm>

#include "spikefront/matrices.hpp"
#include "support/cleaning.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

class MatrixTest : public TargetTest {
 protected:
  Signals product(const ChannelWeights& matrix, const Signals& x, const Placement& placement = {}) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> input(context, x, placement);
      const Placed<T, Space> output(context, matrix.outputs(), x.samples,
                                    {placement.layout, 2 * placement.row_gap, placement.row_gap});
      ChannelMatrix<T, Space>(context, matrix)
          .apply(context, input.view(), output.view().starting_at(placement.first_sample));
      return output.read();
    });
  }

  void expect_oracle(const oracle::Rows& rows, const Signals& x) {
    const ChannelWeights matrix = random_weights(random, rows, x.channels);
    const Signals expected = oracle::multiply(matrix, x, precision());
    for (const Placement& placement : one_of_each_layout(random)) {
      EXPECT_TRUE(same(product(matrix, x, placement), expected))
          << rows.size() << " by " << x.channels << ", " << x.samples << " samples, " << placement;
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(MatrixTest);

TEST_P(MatrixTest, ANanReachesOnlyTheRowsThatWeighIt) {
  const ChannelWeights matrix({{0, 2, 4, 4, 5}, {0, 1, 1, 2, 2}}, {10, 1, 0, 3, -1}, 3);
  EXPECT_TRUE(same(product(matrix, Signals::of_channels({{1, 1, inf}, {2, nan, 2}, {4, 5, 6}})),
                   Signals::of_channels({{12, nan, inf}, {12, 15, 18}, {0, 0, 0}, {-4, -5, -6}})));
}

TEST_P(MatrixTest, SizesAroundEveryEdge) {
  for (const int samples : around({1, 8, 16, 24, 48, 64, 128, 240})) {
    expect_oracle(line(13, 2), signals(13, samples, Distribution::gaussian));
  }
  for (const int channels : around({2, 8, 64, 128, 384})) {
    expect_oracle(line(channels, 16), signals(channels, 9, Distribution::gaussian));
  }
  expect_oracle(line(max_channels, 1), signals(max_channels, 1, Distribution::gaussian));
}

TEST_P(MatrixTest, AnyShapeAndAnyRows) {
  const Signals x = signals(300, 131, Distribution::gaussian);
  expect_oracle(random_rows(random, 1, 300, 300, 300), x);
  expect_oracle(random_rows(random, 70, 300, 0, 40), x);
  expect_oracle(random_rows(random, 11, 300, 200, 300), x);
  expect_oracle(random_rows(random, 70, 300, 0, 0), x);
  expect_oracle(random_rows(random, 200, 3, 0, 3), signals(3, 50, Distribution::gaussian));
}

TEST_P(MatrixTest, NeighboursThatAreNotAdjoiningColumns) {
  constexpr int channels = 151;
  oracle::Rows rows(channels);
  const oracle::Rows along = line(channels, 6);
  for (int place = 0; place < channels; ++place) {
    std::vector<int>& row = rows[place * 37 % channels];
    for (const int other : along[place]) row.push_back(other * 37 % channels);
    std::ranges::sort(row);
  }
  Signals x = signals(channels, 70, Distribution::gaussian);
  x(17, 69) = nan;
  expect_oracle(rows, x);

  const auto bands = detail::cut_into_bands<float>(random_weights(random, rows, channels), 8, 8);
  EXPECT_LT(bands.slots.channels.size(), 2 * (13 + 7) * bands.slots.size());
}

TEST_P(MatrixTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    expect_oracle(random_rows(random, 75, 140, 0, 6), signals(140, 50, distribution));
  }
}

TEST(ChannelWeights, ComeFromAnySparseExpression) {
  Eigen::SparseMatrix<float> a(2, 3);
  a.insert(1, 2) = 3;
  a.insert(0, 1) = 1;
  a.insert(1, 0) = 2;
  EXPECT_EQ(ChannelWeights(a), ChannelWeights({{0, 1, 3}, {1, 0, 2}}, {1, 2, 3}, 3));
  EXPECT_EQ(ChannelWeights(a * a.transpose()), ChannelWeights({{0, 1, 2}, {0, 1}}, {1, 13}, 2));
  EXPECT_TRUE(ChannelWeights().empty());
}

TEST(MatrixArguments, BadOnesAreRefused) {
  using Matrix = ChannelMatrix<float, Host>;
  auto cpu = make_context<Host>();
  const ChannelRows rows{{0, 2}, {0, 3}};
  EXPECT_TRUE(refused([&] { ChannelWeights(rows, {1, 1}, 3); }, {"channel 3"}));
  EXPECT_TRUE(refused([&] { ChannelWeights(rows, {1}, 4); }, {"weights has 1", "2"}));
  EXPECT_TRUE(refused([&] { ChannelWeights(rows, {1, nan}, 4); }, {"NaN"}));
  EXPECT_TRUE(refused([&] { ChannelWeights({{0, 2}, {1, 1}}, {1, 1}, 4); }, {"row 0", "ascend"}));
  EXPECT_TRUE(refused([&] { Matrix(cpu, {}); }, {"no rows"}));
  EXPECT_TRUE(refused([&] { Matrix(cpu, {rows, {1, 1e300}, 4}); }, {"too large"}));

  std::vector<float> values(50);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[40], 1, 10);
  Matrix matrix(cpu, {rows, {1, 1}, 4});
  const auto applied = [&](Traces<float, Host> input, Traces<float, Host> output) {
    return [&, input, output] { matrix.apply(cpu, input, output); };
  };
  EXPECT_TRUE(refused(applied(time_major<Host>(x.data, 3, 10), y), {"takes 4", "3"}));
  EXPECT_TRUE(refused(applied(x, y.slice({0, 9})), {"9 samples", "10"}));
  EXPECT_TRUE(refused(applied(x, time_major<Host>(x.data, 1, 10)), {"overlap"}));
  EXPECT_TRUE(refused(applied(x, channel_major<Host>(y.data, 1, 10)), {"layouts"}));
  const Matrix taken = std::move(matrix);
  EXPECT_TRUE(refused(applied(x, y), {"moved from"}));
}

/// Two shanks, with single bad channels and a long bad interval.
std::vector<Site> faulty_sites() {
  std::vector<Site> sites = staggered_sites(130, 2);
  for (const int bad : {0, 30, 31, 129}) sites[bad].good = false;
  for (int bad = 60; bad < 80; ++bad) sites[bad].good = false;
  return sites;
}

/// `weight(distance)` for each good channel on the shank.
template <class Weight>
Eigen::RowVectorXd weights_about(const std::vector<Site>& sites, int channel, Weight weight) {
  Eigen::RowVectorXd row = Eigen::RowVectorXd::Zero(std::ssize(sites));
  for (const int other : oracle::by_distance(sites, channel)) {
    row[other] = weight(oracle::distance(sites[channel], sites[other]));
  }
  return row;
}

TEST(Matrices, InterpolationFillsInTheBadChannels) {
  const std::vector<Site> sites = faulty_sites();
  const Eigen::MatrixXd matrix = interpolation_matrix(sites);
  for (int c = 0; c < std::ssize(sites); ++c) {
    Eigen::RowVectorXd expected = weights_about(sites, c, [&](double distance) {
      const double weight = std::exp(-std::pow(distance / 20, 1.3));
      return weight < (sites[c].good ? 1 : 0.005) ? 0 : weight;
    });
    if (expected.sum() > 0) expected /= expected.sum();
    EXPECT_LT((matrix.row(c) - expected).norm(), 1e-14) << c;
  }
  EXPECT_EQ(matrix.row(70).norm(), 0);
}

TEST(Matrices, SmoothingFallsOffWithDistance) {
  const std::vector<Site> sites = faulty_sites();
  const Eigen::MatrixXd matrix = smoothing_matrix(sites);
  for (int c = 0; c < std::ssize(sites); ++c) {
    const Eigen::RowVectorXd expected = weights_about(sites, c, [&](double distance) {
      return sites[c].good && distance <= 75 ? std::exp(-distance / 25) : 0;
    });
    EXPECT_LT((matrix.row(c) - expected).norm(), 1e-14) << c;
  }
}

TEST(Whitening, TakesTheNearestGoodChannelsOrThoseWithinARadius) {
  std::vector<Site> sites = faulty_sites();
  for (const double radius : {0.0, 40.0, inf}) {
    const ChannelRows rows = whitening_channels(sites, {.radius = radius});
    for (int c = 0; c < std::ssize(sites); ++c) {
      std::vector<int> expected = oracle::by_distance(sites, c);
      if (radius == 0) expected.resize(std::min<std::size_t>(expected.size(), 32));
      std::erase_if(expected, [&](int other) {
        return !sites[c].good || (radius > 0 && oracle::distance(sites[c], sites[other]) > radius);
      });
      std::ranges::sort(expected);
      EXPECT_TRUE(std::ranges::equal(rows[c], expected)) << c << ", " << radius;
    }
  }
  const ChannelRows at_one_place{{0, 2, 4, 6}, {0, 1, 0, 1, 0, 2}};
  EXPECT_EQ(whitening_channels(std::vector<Site>(3), {.nearest = 2}), at_one_place);
}

/// A matrix with the given eigenvalues. Its first eigenvector is the mean of the channels, and the
/// others are cosines.
Eigen::MatrixXd with_eigenvalues(const Eigen::ArrayXd& values) {
  const auto size = static_cast<double>(values.size());
  return Eigen::MatrixXd::NullaryExpr(values.size(), values.size(), [&](auto i, auto j) {
    const auto wave = [&](auto channel, int k) {
      return std::cos(std::acos(-1) * k * (static_cast<double>(channel) + 0.5) / size);
    };
    double sum = values[0];
    for (int k = 1; k < values.size(); ++k) sum += 2 * values[k] * wave(i, k) * wave(j, k);
    return sum / size;
  });
}

TEST(Whitening, IsTheInverseRootWithoutDirectionsThatHaveNoVariance) {
  Random random(3);
  for (const int channels : {1, 2, 4, 20, 33}) {
    for (const double share : {1e4, 1.0, 1e-5, 1e-7, 0.0}) {
      Eigen::ArrayXd variances(channels);
      for (double& variance : variances) variance = random.uniform(10, 90);
      variances[0] *= share;
      const double least = 1e-6 * variances.mean();
      const Eigen::MatrixXd expected =
          with_eigenvalues((variances > least).select((variances + least).rsqrt(), 0));
      const Eigen::MatrixXd matrix =
          whitening_matrix(with_eigenvalues(variances), staggered_sites(channels), {.radius = inf});
      EXPECT_LE((matrix - expected).norm(), 1e-9 * expected.norm()) << channels << ", " << share;
    }
  }
}

TEST(Whitening, EachChannelHasItsRowOfItsOwnSurroundings) {
  const std::vector<Site> sites = faulty_sites();
  const ChannelRows rows = whitening_channels(sites, {.nearest = 9});
  Eigen::MatrixXd covariance = with_eigenvalues(Eigen::ArrayXd::LinSpaced(130, 50, 1).cube());
  covariance.row(30).setConstant(nan);
  covariance(100, 2) = nan;
  const Eigen::MatrixXd matrix = whitening_matrix(covariance, sites, {.nearest = 9});
  for (int c = 0; c < rows.size(); ++c) {
    const std::vector<int> near(rows[c].begin(), rows[c].end());
    Eigen::RowVectorXd expected = Eigen::RowVectorXd::Zero(130);
    if (sites[c].good) {
      const Eigen::MatrixXd whole =
          whitening_matrix(covariance(near, near), staggered_sites(9), {.radius = inf});
      expected(near) = whole.row(std::ranges::find(near, c) - near.begin());
    }
    EXPECT_LE((matrix.row(c) - expected).norm(), 1e-9 * expected.norm()) << c;
  }
}

TEST(Whitening, BadArgumentsAreRefused) {
  std::vector<Site> sites = staggered_sites(4);
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Identity(4, 4);
  const auto whitening = [&](WhiteningOptions options) {
    return [&, options] { return whitening_matrix(covariance, sites, options); };
  };
  EXPECT_TRUE(refused(whitening({.nearest = 0}), {"nearest is 0"}));
  EXPECT_TRUE(refused(whitening({.radius = nan}), {"radius"}));
  covariance(3, 1) = nan;
  EXPECT_TRUE(refused(whitening({}), {"channels 1 and 3", "nan"}));
  sites[2].y = inf;
  EXPECT_TRUE(refused(whitening({}), {"position of channel 2"}));
  sites.pop_back();
  EXPECT_TRUE(refused(whitening({}), {"4 by 4", "3 sites"}));
}

}  // namespace
}  // namespace spikefront::test
