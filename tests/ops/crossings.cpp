#include "spikefront/crossings.hpp"

#include "support/fixture.hpp"
#include "support/search.hpp"

namespace spikefront::test {
namespace {

constexpr double up = 1;
constexpr double down = -1;
constexpr Direction directions[] = {Direction::rising, Direction::falling};

struct Levels {
  std::vector<double> levels;
  Direction direction = Direction::rising;
  std::vector<double> releases;
  std::vector<double> previous;

  Hits crossings_of(const Signals& x) const {
    return oracle::crossings(x, levels, static_cast<int>(direction), releases, previous);
  }
};

template <class T, class Space>
Searched run(Context<Space>& context, const Signals& x, const Levels& given, const Scan& scan) {
  const std::int64_t first = scan.placement.first_sample;
  const Placed<T, Space> traces(context, x, scan.placement);
  GuardedList<Crossing, Space> crossings(context, *scan.capacity, first);
  Guarded<std::int64_t, Space> offsets(context, scan.order == Order::by_time ? 0 : x.channels + 1);
  const auto levels = upload(context, cast<T>(given.levels));
  const auto releases = upload(context, cast<T>(given.releases));
  const auto previous = upload(context, cast<T>(given.previous));
  find_crossings(context, traces.view(), levels, crossings.ref(),
                 {given.direction, releases, previous, shifted(scan.range, first), scan.order,
                  offsets.span()});
  return {crossings.read(), offsets.read()};
}

template <class T, class Space>
Hits run_extrema(Context<Space>& context, const Signals& x, std::vector<Stretch> stretches,
                 Direction direction, const Placement& placement) {
  for (Stretch& stretch : stretches) {
    const SampleRange range = shifted({stretch.start, stretch.stop}, placement.first_sample);
    stretch = {stretch.channel, range.start, range.stop};
  }
  const Placed<T, Space> traces(context, x, placement);
  const auto placed_stretches = upload(context, stretches);
  Guarded<Extremum<T>, Space> extrema(context, std::ssize(stretches));
  find_extrema(context, traces.view(), placed_stretches, extrema.span(), {direction});
  Hits hits;
  for (const auto [sample, value] : extrema.read()) {
    hits.push_back({sample - placement.first_sample, stretches[hits.size()].channel, value});
  }
  return hits;
}

class CrossingsTest : public TargetTest {
 protected:
  Searched search(const Signals& x, const Levels& levels, const Scan& scan) {
    return on_target([&]<class T>(auto& context, T) { return run<T>(context, x, levels, scan); });
  }

  Hits find(const std::vector<double>& channel, const Levels& levels) {
    return search(Signals::of_channels({channel}), levels, {.capacity = 100}).list.hits;
  }

  void expect_oracle(const Signals& x, const Levels& levels, const Scan& scan = {},
                     const std::vector<Placement>& where = placements()) {
    SCOPED_TRACE(testing::Message()
                 << x.samples << " samples, direction " << static_cast<int>(levels.direction));
    expect_search(levels.crossings_of(x), x.channels, scan, where,
                  [&](const Scan& each) { return search(x, levels, each); });
  }

  /// Releases and previous samples are each left out some of the time.
  Levels random_levels(int channels, const std::vector<double>& values) {
    Levels levels{random.choices(values, channels), directions[random.index(2)]};
    if (random.chance(0.7)) {
      for (const double level : levels.levels)
        levels.releases.push_back(precision()(level - random.index(3)));
    }
    if (random.chance(0.7)) levels.previous = random.choices({-3, 0, 2, 3, nan}, channels);
    return levels;
  }

  Hits extrema(const Signals& x, const std::vector<Stretch>& stretches, Direction direction,
               const Placement& placement = {}) {
    return on_target([&]<class T>(auto& context, T) {
      return run_extrema<T>(context, x, stretches, direction, placement);
    });
  }

  void expect_extrema(const Signals& x, const std::vector<Stretch>& stretches) {
    for (const Direction direction : directions) {
      Hits expected;
      for (const auto [channel, start, stop] : stretches) {
        expected.push_back(oracle::extremum(x, channel, start, stop, static_cast<int>(direction)));
      }
      for (const Placement& placement : one_of_each_layout(random)) {
        EXPECT_TRUE(same(extrema(x, stretches, direction, placement), expected)) << placement;
      }
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(CrossingsTest);

TEST_P(CrossingsTest, ReachingTheLevelIsUpAndLeavingItIsDown) {
  EXPECT_TRUE(same(find({4, 5, 5, 6, 5, 4}, {{5}}), {{1, 0, up}, {5, 0, down}}));
}

TEST_P(CrossingsTest, AFallingLevelIsCrossedAtItsNegative) {
  EXPECT_TRUE(same(find({0, 60, -49, -50, -60, 0}, {{50}, Direction::falling}),
                   {{3, 0, up}, {5, 0, down}}));
  EXPECT_TRUE(same(find({0, -32767, -32768, 0}, {{32768}, Direction::falling}),
                   {{2, 0, up}, {3, 0, down}}));
}

TEST_P(CrossingsTest, DownIsJudgedByTheRelease) {
  EXPECT_TRUE(same(find({0, 5, 3, 6, 2, 1, 3, 0}, {.levels = {5}, .releases = {2}}),
                   {{1, 0, up}, {3, 0, up}, {5, 0, down}, {7, 0, down}}));
}

TEST_P(CrossingsTest, AReleaseAboveTheLevelCountsAsTheLevel) {
  EXPECT_TRUE(
      same(find({0, 9, 6, 0}, {.levels = {5}, .releases = {8}}), {{1, 0, up}, {3, 0, down}}));
}

TEST_P(CrossingsTest, TheFirstSampleCrossesOnlyFromAPreviousOne) {
  EXPECT_TRUE(same(find({9, 9}, {{5}}), {}));
  EXPECT_TRUE(same(find({9, 9}, {.levels = {5}, .previous = {0}}), {{0, 0, up}}));
  EXPECT_TRUE(same(find({0}, {{5}, Direction::falling, {}, {-9}}), {{0, 0, down}}));
}

TEST_P(CrossingsTest, NothingCrossesToOrFromNan) {
  EXPECT_TRUE(same(find({0, nan, 9, nan, 0, inf, -inf}, {{5}}), {{5, 0, up}, {6, 0, down}}));
}

TEST_P(CrossingsTest, ShapesAroundEveryEdge) {
  for (const auto [channels, samples] : search_shapes()) {
    expect_oracle(signals(channels, samples, Distribution::ties),
                  random_levels(channels, {2, 3, inf}), {}, one_of_each_layout(random));
  }
}

TEST_P(CrossingsTest, EveryDistributionAndAwkwardLevel) {
  const std::vector<double> awkward{
      0, -0.0, 1, 3, -2, 25, inf, -inf, nan, precision().least_denormal(), precision().largest()};
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    const Signals x = signals(44, 140, distribution);
    for (int trial = 0; trial < 3; ++trial) {
      expect_oracle(x, random_levels(44, awkward), {}, one_of_each_layout(random));
    }
  }
}

TEST_P(CrossingsTest, RareCrossingsInLongTraces) {
  expect_oracle(signals(384, 1500, Distribution::gaussian), random_levels(384, {35}));
  expect_oracle(signals(4, 50000, Distribution::gaussian), random_levels(4, {38}));
}

TEST_P(CrossingsTest, ARangeStillSeesTheSampleBeforeIt) {
  for (const int channels : {3, 68}) {
    const Signals x = signals(channels, 300, Distribution::ties);
    for (const SampleRange range : search_ranges()) {
      expect_oracle(x, random_levels(channels, {0, 1}), {.range = range},
                    one_of_each_layout(random));
    }
  }
}

TEST_P(CrossingsTest, AListThatIsTooSmallHoldsTheFirstAndSaysSo) {
  const Signals x = signals(70, 600, Distribution::ties);
  const Levels levels = random_levels(70, {2});
  const std::int64_t found = std::ssize(levels.crossings_of(x));
  for (const std::int64_t capacity :
       std::vector<std::int64_t>{0, 1, 33, found / 2, found - 1, found + 1}) {
    expect_oracle(x, levels, {.capacity = capacity});
  }
}

TEST_P(CrossingsTest, BuffersJoinedByTheirLastColumnEqualTheWhole) {
  // So busy that the form that waits has to try again with a larger list.
  const Signals x = signals(37, 900, Distribution::ties);
  const std::vector<double> levels(37, 1);
  for (const Placement& placement : placements()) {
    Hits joined;
    on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> traces(context, x, placement);
      const auto placed_levels = upload(context, cast<T>(levels));
      Guarded<T, Space> column(context, cast<T>(std::vector<double>(37, nan)));
      for (const SampleRange range : {SampleRange{0, 1}, {1, 34}, {34, 900}}) {
        const auto buffer = traces.view().slice(shifted(range, placement.first_sample));
        const auto list =
            find_crossings(context, buffer, placed_levels, {.previous = column.span()});
        EXPECT_EQ(list.capacity(), counts(context, list).found);
        for (const Hit& hit : hits_of(download(context, list), placement.first_sample))
          joined.push_back(hit);
        copy_column(context, buffer, buffer.range().stop - 1, column.span());
        EXPECT_TRUE(same(cast<double>(column.read()), x.column(range.stop - 1)));
      }
    });
    EXPECT_TRUE(same(joined, oracle::crossings(x, levels, 1))) << placement;
  }
}

TEST_P(CrossingsTest, AnExtremumIsTheFirstOfEqualsAndPassesOverNan) {
  const Signals x =
      Signals::of_channels({{nan, 1, 7, nan, 7, -4, -4, 9}, {nan, nan, -inf, -inf, 0, 0, 0, 0}});
  EXPECT_TRUE(same(extrema(x, {{0, 0, 7}, {0, 3, 3}, {1, 0, 2}, {1, 0, 4}}, Direction::rising),
                   {{2, 0, 7}, {3, 0, nan}, {0, 1, nan}, {2, 1, -inf}}));
  EXPECT_TRUE(same(extrema(x, {{0, 0, 8}}, Direction::falling), {{5, 0, -4}}));
  EXPECT_TRUE(same(extrema(x, {}, Direction::rising), {}));
}

TEST_P(CrossingsTest, ExtremaOfStretchesOfEveryLength) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    std::vector<Stretch> stretches{{2, 0, 5000}};
    for (const int length : around({1, 4, 32, 64, 256, 1024, 4096})) {
      const std::int64_t start = random.integer(0, 5000 - length);
      stretches.push_back({random.index(3), start, start + length});
    }
    expect_extrema(signals(3, 5000, distribution), stretches);
  }
}

TEST_P(CrossingsTest, StretchesAreNotTrusted) {
  const std::vector<Stretch> stretches{{-1, 0, 50},        {3, 0, 50},
                                       {INT32_MAX, 0, 50}, {INT32_MIN, 0, 50},
                                       {0, -1000, 10},     {2, 40, 1000},
                                       {1, 30, 20},        {1, 50, 60},
                                       {1, -20, 0},        {2, INT64_MIN, INT64_MAX}};
  expect_extrema(signals(3, 50, Distribution::gaussian), stretches);
  expect_extrema(Signals(3, 0), {{0, 0, 10}});
}

TEST(CrossingsArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  const std::vector<float> values(40);
  const auto x = time_major<Host>(values.data(), 4, 10).starting_at(100);
  std::vector<float> four(4);
  std::vector<float> three(3);
  const std::vector<Stretch> stretches(2);
  std::vector<Extremum<float>> extrema(1);

  EXPECT_TRUE(refused([&] { (void)find_crossings(cpu, x, three); }, {"levels", "3", "4"}));
  EXPECT_TRUE(
      refused([&] { (void)find_crossings(cpu, x, four, {.releases = three}); }, {"releases"}));
  EXPECT_TRUE(
      refused([&] { (void)find_crossings(cpu, x, four, {.previous = three}); }, {"previous"}));
  EXPECT_TRUE(
      refused([&] { (void)find_crossings(cpu, x, four, {.range = {7, 2}}); }, {"range", "7"}));
  EXPECT_TRUE(refused([&] { (void)find_crossings(cpu, x, four, {.direction = Direction::both}); },
                      {"direction", "both"}));
  EXPECT_TRUE(refused([&] { find_extrema(cpu, x, stretches, extrema); }, {"extrema", "1", "2"}));
  EXPECT_TRUE(refused([&] { copy_column(cpu, x, 110, four); }, {"sample 110", "[100, 110)"}));
  EXPECT_TRUE(refused([&] { copy_column(cpu, x, 100, three); }, {"column", "3", "4"}));
}

}  // namespace
}  // namespace spikefront::test
