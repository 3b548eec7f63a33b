#include "spikefront/probe.hpp"

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using Positions = std::vector<std::vector<double>>;

ChannelRows within(const Positions& positions, double radius,
                   const std::vector<std::int32_t>& shanks = {}) {
  Eigen::MatrixXd matrix(positions.size(), positions.empty() ? 2 : positions.front().size());
  for (int c = 0; c < matrix.rows(); ++c) {
    for (int axis = 0; axis < matrix.cols(); ++axis) matrix(c, axis) = positions[c][axis];
  }
  return neighbours_within(matrix, radius, shanks);
}

TEST(Probe, AChannelExactlyAtTheRadiusIsANeighbour) {
  const Positions flat{{0, 0}, {30, 40}, {0, -50}};
  EXPECT_EQ(within(flat, 50), channel_rows({{0, 1, 2}, {0, 1}, {0, 2}}));
  EXPECT_EQ(within(flat, std::nextafter(50, 0)), channel_rows({{0}, {1}, {2}}));
  EXPECT_EQ(within({{0, 0, 0}, {2, 3, 6}, {0, 0, -8}}, 7), channel_rows({{0, 1}, {0, 1}, {2}}));
}

TEST(Probe, ShanksKeepChannelsAtOnePositionApart) {
  const Positions stacked(4, {5, 5});
  EXPECT_EQ(within(stacked, 0, {7, 2, 7, 2}), channel_rows({{0, 2}, {1, 3}, {0, 2}, {1, 3}}));
  EXPECT_EQ(within(stacked, 0).longest_row(), 4);
}

TEST(Probe, RandomGridsMatchTheOracle) {
  Random random(1);
  for (const int channels : {1, 2, 3, 31, 33, 384, 385}) {
    for (const double radius : {0.0, 20.0, 50.0, 100.0, inf}) {
      Positions positions(channels, std::vector<double>(2 + random.index(2)));
      const std::vector<double> extents = random.choices({1, 4, 100}, 3);
      for (std::vector<double>& position : positions) {
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
          position[axis] = 10.0 * random.index(static_cast<int>(extents[axis])) - 200;
        }
      }
      const auto shanks =
          cast<std::int32_t>(random.choices({0, 1, 3}, random.chance(0.5) ? channels : 0));
      EXPECT_EQ(within(positions, radius, shanks),
                channel_rows(oracle::neighbours(positions, radius, shanks)))
          << channels << " channels, radius " << radius;
    }
  }
}

TEST(Probe, TheMostChannels) {
  Positions line(max_channels);
  for (int c = 0; c < max_channels; ++c) line[c] = {0, 20.0 * c};
  const ChannelRows rows = within(line, 40);
  EXPECT_EQ(rows.size(), max_channels);
  EXPECT_EQ(rows.offsets.back(), 5 * max_channels - 6);
}

TEST(Probe, BadArgumentsAreRefused) {
  EXPECT_TRUE(refused([] { within({}, 1); }, {"positions", "0 channels"}));
  EXPECT_TRUE(refused([] { within({{1, 2, 3, 4}}, 1); }, {"positions", "4 columns"}));
  EXPECT_TRUE(refused([] { within({{0, nan}}, 1); }, {"position of channel 0", "NaN"}));
  EXPECT_TRUE(refused([] { within({{0, 0}}, -1); }, {"radius", "-1"}));
  EXPECT_TRUE(refused([] { within({{0, 0}}, nan); }, {"radius"}));
  EXPECT_TRUE(refused([] { within({{0, 0}}, 1, {0, 0}); }, {"shanks", "2", "1"}));
}

}  // namespace
}  // namespace spikefront::test
