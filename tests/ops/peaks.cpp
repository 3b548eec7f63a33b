#include "spikefront/peaks.hpp"

#include "support/fixture.hpp"
#include "support/search.hpp"

namespace spikefront::test {
namespace {

using Heights = std::vector<double>;
constexpr Polarity polarities[] = {Polarity::negative, Polarity::positive, Polarity::both};

template <class T, class Space>
Searched run(Context<Space>& context, const Signals& x, const Heights& heights, Polarity polarity,
             const Scan& scan) {
  const std::int64_t first = scan.placement.first_sample;
  const Placed<T, Space> traces(context, x, scan.placement);
  GuardedList<T, Space> peaks(context, *scan.capacity, first);
  Guarded<std::int64_t, Space> offsets(context, scan.order == Order::by_time ? 0 : x.channels + 1);
  const auto placed_heights = upload(context, cast<T>(heights));
  find_peaks(context, traces.view(), placed_heights, peaks.ref(),
             {polarity, shifted(scan.range, first), scan.order, offsets.span()});
  return {peaks.read(), offsets.read()};
}

class PeaksTest : public TargetTest {
 protected:
  /// By the form that waits, which must size its list exactly.
  Hits find(const Signals& x, const Heights& heights, Polarity polarity) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> traces(context, x);
      const auto peaks = find_peaks(context, traces.view(), upload(context, cast<T>(heights)),
                                    {.polarity = polarity});
      EXPECT_EQ(peaks.capacity(), counts(context, peaks).found);
      return hits_of(download(context, peaks));
    });
  }

  Hits find(const std::vector<double>& channel, double height,
            Polarity polarity = Polarity::positive) {
    return find(Signals::of_channels({channel}), Heights{height}, polarity);
  }

  void expect_oracle(const Signals& x, const Heights& heights, Polarity polarity,
                     const Scan& scan = {}, const std::vector<Placement>& where = placements()) {
    SCOPED_TRACE(testing::Message()
                 << x.samples << " samples, polarity " << static_cast<int>(polarity));
    const Hits all = oracle::peaks(x, heights, static_cast<int>(polarity));
    expect_search(all, x.channels, scan, where, [&](const Scan& each) {
      return on_target(
          [&]<class T>(auto& context, T) { return run<T>(context, x, heights, polarity, each); });
    });
  }
};
SPIKEFRONT_ON_EVERY_TARGET(PeaksTest);

TEST_P(PeaksTest, AFlatTopOrStepReportsItsFirstSample) {
  EXPECT_TRUE(same(find({0, 5, 5, 5, 0}, 1), {{1, 0, 5}}));
  EXPECT_TRUE(same(find({0, 5, 5, 7, 0}, 1), {{1, 0, 5}, {3, 0, 7}}));
  EXPECT_TRUE(same(find({0, -5, -5, -5, 0}, 1, Polarity::negative), {{1, 0, -5}}));
}

TEST_P(PeaksTest, AValueExactlyAtTheHeightCounts) {
  EXPECT_TRUE(same(find({0, 5, 0, 5 - 0x1p-21, 0}, 5), {{1, 0, 5}}));
}

TEST_P(PeaksTest, TheLowestInt16IsComparedByItsTrueSize) {
  const std::vector<double> x{0, -32768, 0, -32767, 0, 32767, 0};
  EXPECT_TRUE(same(find(x, 32768, Polarity::negative), {{1, 0, -32768}}));
  EXPECT_TRUE(same(find(x, 32768, Polarity::both), {{1, 0, -32768}}));
  EXPECT_TRUE(same(find(x, 32769, Polarity::both), {}));
}

TEST_P(PeaksTest, TheEndsAndTheNeighboursOfNanAreNoPeaks) {
  EXPECT_TRUE(same(find({9, 0, 0, 9}, 1), {}));
  EXPECT_TRUE(same(find({0, 9, nan, 9, 0, nan, 0, 4, 0}, 1), {{7, 0, 4}}));
}

TEST_P(PeaksTest, AnInfiniteHeightSkipsEvenAnInfinitePeak) {
  EXPECT_TRUE(same(find({0, inf, 0, -inf, 0}, inf, Polarity::both), {}));
  EXPECT_TRUE(same(find({0, inf, 0, -inf, 0}, 1, Polarity::both), {{1, 0, inf}, {3, 0, -inf}}));
}

TEST_P(PeaksTest, AChannelWithNoNoiseHasNoPeaks) {
  expect_oracle(Signals(40, 300), Heights(40, 0), Polarity::both);
  EXPECT_TRUE(same(find(Signals(40, 300), Heights(40, 0), Polarity::both), {}));
}

TEST_P(PeaksTest, ShapesAroundEveryEdge) {
  for (const auto [channels, samples] : search_shapes()) {
    const Polarity polarity = polarities[random.index(3)];
    expect_oracle(signals(channels, samples, Distribution::ties),
                  random.choices({2, 3, inf}, channels), polarity, {}, one_of_each_layout(random));
  }
}

TEST_P(PeaksTest, EveryDistributionAndAwkwardHeight) {
  const Heights awkward{
      0, -0.0, 1, 3, 25, inf, precision().least_denormal(), precision().largest()};
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    const Signals x = signals(44, 140, distribution);
    for (const Polarity polarity : polarities) {
      expect_oracle(x, random.choices(awkward, 44), polarity, {}, one_of_each_layout(random));
    }
  }
}

TEST_P(PeaksTest, RarePeaksInLongTraces) {
  expect_oracle(signals(384, 1500, Distribution::gaussian), Heights(384, 35), Polarity::negative);
  expect_oracle(signals(4, 50000, Distribution::gaussian), Heights(4, 38), Polarity::both);
}

TEST_P(PeaksTest, ARangeLimitsThePeaksButNotTheirNeighbours) {
  for (const int channels : {3, 68}) {
    const Signals x = signals(channels, 300, Distribution::ties);
    for (const SampleRange range : search_ranges()) {
      expect_oracle(x, Heights(channels, 1), Polarity::both, {.range = range},
                    one_of_each_layout(random));
    }
  }
}

TEST_P(PeaksTest, AListThatIsTooSmallHoldsTheFirstAndSaysSo) {
  const Signals x = signals(70, 600, Distribution::ties);
  const Heights heights(70, 2);
  const std::int64_t found = std::ssize(oracle::peaks(x, heights, -1));
  for (const std::int64_t capacity :
       std::vector<std::int64_t>{0, 1, 33, found / 2, found - 1, found + 1}) {
    expect_oracle(x, heights, Polarity::negative, {.capacity = capacity});
  }
}

TEST_P(PeaksTest, EverySampleCanBeAPeak) {
  Signals x(33, 1000);
  for (std::int64_t i = 0; i < std::ssize(x.values); ++i) x.values[i] = i % 2 == 0 ? 1 : -1;
  const Heights heights(33, 1);
  expect_oracle(x, heights, Polarity::both);
  const Hits all = find(x, heights, Polarity::both);
  EXPECT_EQ(all.size(), 33U * 998);
  EXPECT_TRUE(same(all, oracle::peaks(x, heights, 0)));
}

TEST(PeaksArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  const std::vector<float> values(40);
  const std::vector<float> heights(4);
  std::vector<std::int64_t> offsets(5);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto narrow = time_major<Host>(values.data(), 3, 10);

  EXPECT_TRUE(refused([&] { (void)find_peaks(cpu, narrow, heights); }, {"heights", "4", "3"}));
  EXPECT_TRUE(
      refused([&] { (void)find_peaks(cpu, x, heights, {.range = {7, 2}}); }, {"range", "7", "2"}));
  EXPECT_TRUE(refused([&] { (void)find_peaks(cpu, x, heights, {.channel_offsets = offsets}); },
                      {"channel_offsets", "by_channel"}));
  offsets.pop_back();
  EXPECT_TRUE(refused(
      [&] {
        (void)find_peaks(cpu, x, heights, {.order = Order::by_channel, .channel_offsets = offsets});
      },
      {"channel_offsets", "4", "5"}));
  EXPECT_TRUE(
      refused([&] { (void)find_peaks(cpu, x, heights, ListRef<float, Host>{}); }, {"null"}));
}

TEST(PeaksArguments, BadTracesAreRefused) {
  auto cpu = make_context<Host>();
  const std::vector<float> values(40);
  const auto refuses = [&](Traces<const float, Host> x, const char* word) {
    return refused([&] { (void)find_peaks(cpu, x, std::vector<float>(4)); }, {"traces", word});
  };
  EXPECT_TRUE(refuses(time_major<Host>(values.data(), 0, 10), "0 channels"));
  EXPECT_TRUE(refuses(time_major<Host>(values.data(), max_channels + 1, 0), "65537"));
  EXPECT_TRUE(refuses(time_major<Host>(values.data(), 4, -1), "-1"));
  EXPECT_TRUE(refuses(time_major<Host>(values.data(), 4, 10, 3), "pitch 3"));
  EXPECT_TRUE(refuses(channel_major<Host>(values.data(), 4, 10, 9), "pitch 9"));
  EXPECT_TRUE(refuses(time_major<Host, const float>(nullptr, 4, 10), "null"));
  EXPECT_TRUE(
      refuses(time_major<Host>(values.data(), 4, 10).starting_at(INT64_MAX), "first_sample"));
}

}  // namespace
}  // namespace spikefront::test
