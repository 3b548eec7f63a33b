// Waveforms, features and positions.

#include <algorithm>
#include <array>

#include "spikefront/features.hpp"
#include "spikefront/positions.hpp"
#include "spikefront/waveforms.hpp"
#include "support/fixture.hpp"
#include "support/spikes.hpp"

namespace spikefront::test {
namespace {

using Values = std::vector<double>;

class SpikesTest : public TargetTest {
 protected:
  Values described(const Signals& x, const Listed& spikes, const Describing& call,
                   const Placement& placement = {}) {
    return on_back_end(
        [&](auto& context) { return describe(context, precision(), x, spikes, call, placement); });
  }

  Values located(const Signals& x, const Hits& spikes, const std::vector<Site>& sites,
                 const LocateOptions& options = {}) {
    return described(x, whole(spikes), {.sites = sites, .locate = options});
  }

  static Listed whole(const Hits& spikes) { return {spikes, std::ssize(spikes)}; }

  /// At both ends of the traces too, and in no order.
  Hits spikes_in(const Signals& x, int count) {
    Hits spikes{{0, 0, 1}, {x.samples - 1, x.channels - 1, 1}};
    while (std::ssize(spikes) < count) {
      spikes.push_back({random.index(x.samples), random.index(x.channels), 1});
    }
    spikes.resize(count);
    return spikes;
  }

  /// Runs of adjoining channels, and channels in any order. The first row is the longest.
  oracle::Rows rows_of(int channels, int longest) {
    oracle::Rows rows(channels);
    for (int channel = 0; channel < channels; ++channel) {
      const int size = channel == 0 ? longest : random.index(longest + 1);
      for (int slot = 0; slot < size; ++slot) {
        rows[channel].push_back(channel % 3 == 1 ? random.index(channels)
                                                 : (channel + slot) % channels);
      }
    }
    return rows;
  }

  /// Waveforms, and features on a random basis.
  void expect_oracle(const Signals& x, const Listed& spikes, const oracle::Rows& rows,
                     const TemplateOptions& span, int components,
                     const std::vector<Placement>& where) {
    const Values basis = signals(components, span.width, Distribution::gaussian).values;
    const oracle::Cut cut{rows, span.before, span.width, span.edges == Edges::skip};
    const Values waveforms = oracle::waveforms(x, spikes.hits, cut);
    const Values features = oracle::features(x, spikes.hits, cut, basis, precision());
    for (const Placement& placement : where) {
      EXPECT_TRUE(same(described(x, spikes, {rows, span}, placement), waveforms))
          << rows[0].size() << " slots, width " << span.width << ", " << placement;
      EXPECT_TRUE(same(described(x, spikes, {rows, span, basis}, placement), features))
          << rows[0].size() << " slots, width " << span.width << ", " << placement;
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(SpikesTest);

TEST_P(SpikesTest, WaveformsAndFeaturesByHand) {
  const Signals x = Signals::of_channels({{1, 2, 3, 4}, {10, 20, 30, 40}});
  const Listed spikes = whole({{0, 0, 1}, {3, 1, 1}});
  const oracle::Rows rows{{1, 0}, {1}};
  EXPECT_TRUE(
      same(described(x, spikes, {rows, {1, 3}}), {10, 1, 10, 1, 20, 2, 30, 0, 40, 0, 40, 0}));
  EXPECT_TRUE(same(described(x, spikes, {rows, {1, 3}, {1, 1, 1, -1, 0, 1}}),
                   {40, 4, 10, 1, 110, 0, 10, 0}));
}

TEST_P(SpikesTest, EveryPlacementAndEdgeRule) {
  const Signals x = signals(21, 400, Distribution::gaussian);
  for (const Edges edges : {Edges::repeat, Edges::skip}) {
    Hits spikes = spikes_in(x, 30);
    for (const int sample : {29, 30, 340, 341}) spikes.push_back({sample, 0, 1});
    for (const int slots : {10, 12}) {
      expect_oracle(x, whole(spikes), rows_of(21, slots), {30, 90, edges}, 5, placements());
    }
  }
}

TEST_P(SpikesTest, SlotsWidthsAndComponentsAroundEveryEdge) {
  const Signals x = signals(40, 120, Distribution::gaussian);
  const auto expect = [&](int slots, int width, int components) {
    expect_oracle(x, whole(spikes_in(x, 9)), rows_of(40, slots), {random.index(width + 3), width},
                  components, one_of_each_layout(random));
  };
  for (const int slots : around({2, 8, 16, 32, 64, 128, 256, 516})) expect(slots, 13, 2);
  for (const int width : around({2, 6, 12, 48, 130})) expect(16, width, 2);
  for (const int components : around({2, 6, 12})) expect(5, 7, components);
}

TEST_P(SpikesTest, OddValuesReachOnlyTheSlotsThatHoldThem) {
  for (const auto distribution : {Distribution::some_nans, Distribution::infinities,
                                  Distribution::denormals, Distribution::every_exponent}) {
    const Signals x = signals(9, 50, distribution);
    expect_oracle(x, whole(spikes_in(x, 20)), rows_of(9, 5), {1, 3}, 2, {Placement{}});
  }
}

TEST_P(SpikesTest, MoreSpikesThanAGridHasBlocks) {
  const Signals x = signals(4, 100, Distribution::gaussian);
  const Hits spikes = spikes_in(x, GetParam().device ? 40000 : 3000);
  expect_oracle(x, whole(spikes), rows_of(4, 30), {1, 2}, 1, {Placement{}});
  const Values centres = located(x, spikes, columns_of_sites(4, 2), {Locate::centre, 2});
  const Values expected = oracle::centres(x, spikes, columns_of_sites(4, 2), 2);
  for (std::size_t i = 0; i < centres.size(); ++i) ASSERT_NEAR(centres[i], expected[i], 1e-4) << i;
}

TEST_P(SpikesTest, SpikesOutsideTheTracesAndThoseOfACutListAreNan) {
  const Signals x = signals(6, 50, Distribution::gaussian);
  const Hits strays{{-1, 0, 1}, {50, 0, 1},        {INT64_MAX, 0, 1}, {INT64_MIN, 0, 1},
                    {5, -1, 1}, {5, INT32_MAX, 1}, {5, 6, 1},         {5, INT32_MIN, 1}};
  const Values basis(4, 1);
  for (const Describing& call :
       {Describing{line(6, 1), {2, 4}}, Describing{rows_of(6, 12), {2, 40}},
        Describing{line(6, 1), {2, 4}, basis}, Describing{.sites = columns_of_sites(6, 2)}}) {
    const Values good = described(x, whole({{20, 2, 1}}), call);
    ASSERT_FALSE(std::isnan(good.back()));
    Values expected(strays.size() * good.size(), nan);
    expected.insert(expected.end(), good.begin(), good.end());
    Hits spikes = strays;
    spikes.push_back({20, 2, 1});
    EXPECT_TRUE(same(described(x, whole(spikes), call, {.guarded = false}), expected));
    EXPECT_TRUE(same(described(x, {{{20, 2, 1}}, 2}, call), Values(good.size(), nan)));
    EXPECT_TRUE(same(described(Signals(6, 0), whole({{0, 2, 1}}), call), Values(good.size(), nan)));
    EXPECT_TRUE(described(x, {}, call).empty());
  }
}

TEST_P(SpikesTest, CentresFollowTheRuleOnAnyProbe) {
  for (const int channels : {1, 7, 70}) {
    const Signals x = signals(channels, 100, Distribution::gaussian);
    std::vector<Site> sites(channels);
    for (Site& site : sites) {
      site = {random.uniform(0, 60), random.uniform(0, 300), 0, random.index(2),
              random.chance(0.9)};
    }
    sites[0].good = true;
    const Hits spikes = spikes_in(x, 67);
    const Values expected = oracle::centres(x, spikes, sites, 7);
    for (const Placement& placement : placements()) {
      const Values centres =
          described(x, whole(spikes), {.sites = sites, .locate = {Locate::centre, 7}}, placement);
      for (std::size_t i = 0; i < centres.size(); ++i) {
        ASSERT_EQ(std::isnan(centres[i]), std::isnan(expected[i])) << i << ", " << placement;
        ASSERT_FALSE(std::abs(centres[i] - expected[i]) > 1e-4) << i << ", " << placement;
      }
    }
  }
}

TEST_P(SpikesTest, APointSourceIsFoundWhereItIs) {
  // Far along a probe, where `float` has steps of 0.004 µm.
  std::vector<Site> sites = columns_of_sites(80, 4);
  for (Site& site : sites) site.y += 40000;
  const PointSources made = point_sources(random, sites, 40, 0);
  const Values found = located(precision()(made.traces), made.spikes, sites);
  for (std::size_t i = 0; i < made.spikes.size(); ++i) {
    // The penalty lifts z a little.
    EXPECT_NEAR(found[3 * i], made.sources[i][0], 0.5) << i;
    EXPECT_NEAR(found[3 * i + 1], made.sources[i][1], 0.5) << i;
    EXPECT_NEAR(found[3 * i + 2], made.sources[i][2], 1.0) << i;
  }
}

TEST_P(SpikesTest, NoNearbyPointFitsNoisyAmplitudesBetter) {
  for (const int columns : {1, 2, 4}) {
    const std::vector<Site> sites = columns_of_sites(20 * columns, columns);
    const PointSources made = point_sources(random, sites, 100, 0.05);
    const Signals x = precision()(made.traces);
    const Values found = located(x, made.spikes, sites);
    int settled = 0;
    for (std::size_t i = 0; i < made.spikes.size(); ++i) {
      const oracle::Point point{found[3 * i], found[3 * i + 1], found[3 * i + 2]};
      const oracle::Amplitudes amplitudes = oracle::amplitudes(x, made.spikes[i], sites, 15);
      const oracle::Point best = oracle::point_source_from(amplitudes, point);
      ASSERT_TRUE(std::isfinite(point[0] + point[1] + point[2]));
      if (std::abs(best[1] - point[1]) < 0.1 &&
          amplitudes.cost(point) < amplitudes.cost(best) + 1e-6) {
        ++settled;
      }
    }
    EXPECT_GE(settled, 95) << columns << " columns";
  }
}

TEST_P(SpikesTest, SitesAtOnePointAndPureNoiseGiveAnswersWithinTheBounds) {
  for (const std::vector<Site>& sites :
       {std::vector<Site>(1), std::vector<Site>(4), std::vector<Site>(300), columns_of_sites(12, 1),
        columns_of_sites(12, 12), columns_of_sites(12, 2)}) {
    const Signals x = signals(static_cast<int>(sites.size()), 200, Distribution::heavy_tails);
    const Hits spikes = spikes_in(x, 70);
    const Values centres = located(x, spikes, sites, {Locate::centre});
    const Values points = located(x, spikes, sites);
    for (std::size_t i = 0; i < points.size(); i += 3) {
      ASSERT_NEAR(points[i], centres[i], 150.001);
      ASSERT_NEAR(points[i + 1], centres[i + 1], 150.001);
      ASSERT_TRUE(points[i + 2] >= 1 && points[i + 2] <= 1500) << points[i + 2];
    }
  }
}

TEST_P(SpikesTest, ALocationIsNanWithoutFiniteAmplitudesOrAPosition) {
  std::vector<Site> sites = columns_of_sites(40, 1);
  sites[39] = {.x = nan, .good = false};
  sites[21].good = false;
  Signals x = signals(40, 100, Distribution::gaussian);
  x(1, 50) = nan;
  x(11, 64) = -inf;
  x(21, 50) = nan;
  x(19, 65) = nan;
  for (int channel = 26; channel < 35; ++channel) std::fill_n(&x(channel, 0), 100, 3);
  for (const Locate method : {Locate::centre, Locate::point}) {
    const Values found =
        located(x, {{50, 0, 1}, {50, 10, 1}, {50, 30, 1}, {50, 39, 1}, {14, 20, 1}, {50, 20, 1}},
                sites, {method, 15, Edges::skip});
    for (std::size_t i = 0; i < found.size(); ++i) EXPECT_EQ(std::isnan(found[i]), i < 15) << i;
  }
  for (Site& site : sites) site.good = false;
  EXPECT_TRUE(same(located(x, {{50, 5, 1}}, sites), Values(3, nan)));
}

TEST_P(SpikesTest, LocationsHaveTheBitsOfOneSpikeAtATimeOnTheCpu) {
  auto cpu = make_context<Host>();
  const std::vector<Site> sites = columns_of_sites(30, 2);
  PointSources made = point_sources(random, sites, 45, 0.3);
  for (const Hit& noise : spikes_in(made.traces, 30)) made.spikes.push_back(noise);
  const Signals x = precision()(made.traces);
  for (const Locate method : {Locate::centre, Locate::point}) {
    const Describing call{.sites = sites, .locate = {method}};
    Values expected;
    for (const Hit& spike : made.spikes) {
      const Values one = describe(cpu, precision(), x, whole({spike}), call, {});
      expected.insert(expected.end(), one.begin(), one.end());
    }
    for (const Placement& placement : placements()) {
      EXPECT_TRUE(same(described(x, whole(made.spikes), call, placement), expected)) << placement;
    }
  }
}

TEST(SpikesArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  std::vector<float> values(400);
  std::vector<float> out(100);
  std::vector<Location<float>> locations(1);
  const auto x = time_major<Host>(values.data(), 4, 100);
  const List<float, Host> spikes(cpu, 2);
  ChannelTable table(cpu, channel_rows(line(4, 1)));
  const auto cut = [&](Span<float, Host> to, TemplateOptions span) {
    return [=, &cpu, &spikes, &table] { cut_waveforms(cpu, x, spikes, table, to, span); };
  };
  EXPECT_TRUE(refused(cut(out, {0, 17}), {"waveforms", "100", "51", "2 spikes"}));
  EXPECT_TRUE(refused(cut(values, {0, 4}), {"overlap"}));
  EXPECT_TRUE(refused(cut(out, {-1, 4}), {"before", "-1"}));
  EXPECT_TRUE(refused(cut(out, {0, 0}), {"width", "0"}));
  EXPECT_TRUE(refused(
      [&] {
        extract_features(cpu, x, spikes, table, Basis{std::vector<float>(9), 0, 4}, out, {0, 4});
      },
      {"basis", "9", "4"}));
  EXPECT_TRUE(refused([&] { ChannelTable(cpu, channel_rows({{0}, {2}})); }, {"channel 2"}));
  EXPECT_TRUE(refused([&] { Geometry(cpu, {{}, {.y = nan}}); }, {"channel 1", "NaN"}));
  EXPECT_TRUE(refused([&] { Geometry(cpu, std::vector<Site>(4), -1); }, {"radius"}));
  const auto locate = [&](int channels, int reach) {
    return [&, channels, reach] {
      locate_spikes(cpu, x, spikes, Geometry(cpu, std::vector<Site>(channels)), locations,
                    {.reach = reach});
    };
  };
  EXPECT_TRUE(refused(locate(4, 15), {"locations", "2 spikes"}));
  EXPECT_TRUE(refused(locate(5, 15), {"4 channels", "5"}));
  EXPECT_TRUE(refused(locate(4, 0), {"reach"}));
  const auto moved = std::move(table);
  EXPECT_TRUE(refused(cut(out, {0, 4}), {"moved"}));
}

}  // namespace
}  // namespace spikefront::test
