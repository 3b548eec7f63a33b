#include "spikefront/local_reference.hpp"

#include <algorithm>

#include "support/cleaning.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

class LocalReferenceTest : public TargetTest {
 protected:
  Signals referenced(const Signals& x, const oracle::Rows& rows, Reference method,
                     const Placement& placement = {}) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> input(context, x, placement);
      const Placed<T, Space> output(context, x.channels, x.samples,
                                    {placement.layout, 2 * placement.row_gap, placement.row_gap});
      const Rings rings(context, channel_rows(rows));
      subtract_local_reference(context, input.view(), rings,
                               output.view().starting_at(placement.first_sample), method);
      return output.read();
    });
  }

  void expect_oracle(const Signals& x, const oracle::Rows& rings) {
    const Signals less_means = oracle::subtract_ring_means(x, rings, precision());
    const Signals less_medians = oracle::subtract_ring_medians(x, rings, precision());
    for (const Placement& placement : one_of_each_layout(random)) {
      SCOPED_TRACE(testing::Message() << x.channels << " by " << x.samples << ", " << placement);
      EXPECT_TRUE(same(referenced(x, rings, Reference::mean, placement), less_means));
      EXPECT_TRUE(same(referenced(x, rings, Reference::median, placement), less_medians));
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(LocalReferenceTest);

TEST_P(LocalReferenceTest, EachChannelLosesTheCentreOfItsRing) {
  const Signals x = Signals::of_channels({{1, 1}, {2, nan}, {4, 4}, {12, 12}});
  const oracle::Rows rings{{1, 2, 3}, {}, {0, 3}, {3}};
  EXPECT_TRUE(same(referenced(x, rings, Reference::median),
                   Signals::of_channels({{-3, nan}, {2, nan}, {-2.5, -2.5}, {0, 0}})));
  EXPECT_TRUE(same(referenced(x, rings, Reference::mean),
                   Signals::of_channels({{-5, nan}, {2, nan}, {-2.5, -2.5}, {0, 0}})));
}

TEST_P(LocalReferenceTest, TheMedianOfEveryPatternOfEightValues) {
  // A network that is right on all zeros and ones is right on anything.
  Signals x(9, 256);
  oracle::Rows rings(9);
  for (int c = 0; c < 9; ++c) {
    for (int t = 0; t < 256; ++t) x(c, t) = t >> c & 1;
    for (int member = 0; member < c; ++member) rings[c].push_back(member);
  }
  expect_oracle(x, rings);
}

TEST_P(LocalReferenceTest, SizesAroundEveryEdge) {
  for (const int samples : around({1, 16, 32, 64, 256, 481, 512})) {
    expect_oracle(signals(11, samples, Distribution::gaussian), line(11, 2));
  }
  for (const int channels : around({2, 8, 32, 384})) {
    expect_oracle(signals(channels, 18, Distribution::gaussian), line(channels, 3));
  }
  expect_oracle(signals(max_channels, 1, Distribution::gaussian), line(max_channels, 1));
}

TEST_P(LocalReferenceTest, RingSizesAroundEveryEdge) {
  for (const int largest : around({8, 16, 24, 32, 48, 64})) {
    SCOPED_TRACE(largest);
    oracle::Rows rings = random_rows(random, 70, 70, 0, largest);
    rings[5] = random_rows(random, 1, 70, largest, largest)[0];
    expect_oracle(signals(70, 19, Distribution::gaussian), rings);
  }
  // Those of a line overlap in part, as on a probe.
  for (const int reach : {13, 32, 33, 48, 49, 80, 81, 127, 128, 129}) {
    SCOPED_TRACE(reach);
    expect_oracle(signals(270, reach == 13 ? 33 : 2, Distribution::gaussian), line(270, reach));
  }
  oracle::Rows rings = random_rows(random, 2, 3000, 2000, 3000);
  rings.resize(3000);
  expect_oracle(signals(3000, 3, Distribution::gaussian), rings);
}

TEST_P(LocalReferenceTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    for (const int largest : {8, 30, 70}) {
      SCOPED_TRACE(testing::Message() << distribution << ", rings of up to " << largest);
      expect_oracle(signals(70, largest == 8 ? 17 : 6, distribution),
                    random_rows(random, 70, 70, 1, largest));
    }
  }
}

TEST(RingPatches, HoldEachChannelOnceWithItsRingAndAreMostlyFull) {
  std::vector<Site> line = staggered_sites(384);
  for (int c = 0; c < 384; c += 19) line[c].good = false;
  std::vector<Site> grid;
  for (int row = 0; row < 32; ++row) {
    for (int column = 0; column < 32; ++column) grid.push_back({17.5 * column, 17.5 * row});
  }
  for (const ChannelRows& rings : {rings_about(line, 30, 410), rings_about(grid, 20, 90)}) {
    const std::vector<detail::RingPatch> patches = detail::patches_of(rings);
    EXPECT_LE(std::ssize(patches), rings.size() / 20);
    std::vector<int> placed(rings.size());
    for (const detail::RingPatch& patch : patches) {
      for (int lane = 0; lane < 32 && patch.channels[lane] >= 0; ++lane) {
        ++placed[patch.channels[lane]];
        std::vector<std::int32_t> ring;
        for (int input = 0; input < detail::RingPatch::most_inputs; ++input) {
          const unsigned holds = patch.holders[input] >> lane & 1;
          ASSERT_EQ(patch.members[input / 32][lane] >> input % 32 & 1, holds);
          if (holds != 0) ring.push_back(patch.inputs[input]);
        }
        EXPECT_TRUE(std::ranges::is_permutation(ring, rings[patch.channels[lane]]));
      }
    }
    EXPECT_EQ(placed, std::vector(rings.size(), 1));
  }
}

TEST(RingsAbout, HoldTheGoodChannelsOfTheShankOrTheFiveNearest) {
  std::vector<Site> sites = staggered_sites(150, 3);
  for (const int bad : {1, 20, 21, 22, 100}) sites[bad].good = false;
  sites[7].shank = sites[11].shank = 9;
  sites[60].shank = -4;
  for (const double side : {0, 1}) {
    for (Site& site : sites) site.z = side * 3 * site.y;
    for (const auto& [inner, outer] : {std::pair{30.0, 55.0}, {0, 32}, {40, 140}, {32, inf}}) {
      const ChannelRows rings = rings_about(sites, inner, outer);
      for (int c = 0; c < std::ssize(sites); ++c) {
        std::vector<int> expected;
        for (const int other : oracle::by_distance(sites, c)) {
          const double distance = oracle::distance(sites[c], sites[other]);
          if (sites[c].good && distance > inner && (distance <= outer || expected.size() < 5)) {
            expected.push_back(other);
          }
        }
        std::ranges::sort(expected);
        EXPECT_TRUE(std::ranges::equal(rings[c], expected)) << c << ", from " << inner;
      }
    }
  }
}

TEST(LocalReferenceArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  const std::vector<Site> sites = staggered_sites(4);
  EXPECT_TRUE(refused([&] { return rings_about(sites, 55, 30); }, {"55", "30", "inner < outer"}));
  EXPECT_TRUE(refused([&] { return rings_about(sites, nan, 30); }, {"inner < outer"}));
  EXPECT_TRUE(refused([&] { return rings_about({}, 30, 55); }, {"sites", "0 channels"}));
  EXPECT_TRUE(refused([&] { Rings(cpu, channel_rows({{1}, {2}})); }, {"rings", "channel 2"}));
  EXPECT_TRUE(refused([&] { Rings(cpu, channel_rows({{}, {1, 0}})); }, {"row 1", "ascend"}));

  std::vector<float> values(80);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[40], 4, 10);
  Rings rings(cpu, channel_rows(line(5, 1)));
  const auto onto = [&](Traces<float, Host> output) {
    return [&, output] { subtract_local_reference(cpu, x, rings, output); };
  };
  EXPECT_TRUE(refused(onto(y), {"rings has 5", "4"}));
  EXPECT_TRUE(refused(onto(x), {"overlap"}));
  EXPECT_TRUE(refused(onto(y.slice({0, 9})), {"10 samples", "9"}));
  EXPECT_TRUE(refused(onto(channel_major<Host>(y.data, 4, 10)), {"layouts"}));
  const Rings taken = std::move(rings);
  EXPECT_TRUE(refused(onto(y), {"moved from"}));
}

}  // namespace
}  // namespace spikefront::test
