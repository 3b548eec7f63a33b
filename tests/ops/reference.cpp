#include "spikefront/reference.hpp"

#include <optional>

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using GroupOf = std::vector<std::int32_t>;

struct ReferenceCall {
  Reference method = Reference::median;
  MedianAlgorithm algorithm = MedianAlgorithm::automatic;
  GroupOf group_of;
  Placement placement;
  bool in_place = false;
  bool wants_reference = true;
};

template <class T, class Space>
oracle::Referenced run(Context<Space>& context, const Signals& x, const ReferenceCall& call) {
  std::optional<Groups<Space>> groups;
  if (!call.group_of.empty()) groups.emplace(context, call.group_of);
  const Placed<T, Space> input(context, x, call.placement);
  const Placed<T, Space> output(context, x.channels, call.in_place ? 0 : x.samples, call.placement);
  const Placed<T, Space> reference(
      context, groups ? groups->size() : 1, x.samples,
      {.layout = call.in_place ? Layout::channel_major : Layout::time_major, .row_gap = 1});
  const Placed<T, Space>& result = call.in_place ? input : output;
  subtract_reference(context, input.view(), result.view(),
                     {call.method, call.algorithm, groups ? &*groups : nullptr,
                      call.wants_reference ? reference.view() : Traces<T, Space>{}});
  if (!call.in_place) {
    EXPECT_TRUE(same(input.read(), x)) << "the input has changed";
  }
  return {result.read(), reference.read()};
}

template <class Rule>
GroupOf grouped(int channels, Rule rule) {
  GroupOf group_of(channels);
  for (int c = 0; c < channels; ++c) group_of[c] = rule(c);
  return group_of;
}

class ReferenceTest : public TargetTest {
 protected:
  oracle::Referenced subtract(const Signals& x, const ReferenceCall& call) {
    return on_target([&]<class T>(auto& context, T) { return run<T>(context, x, call); });
  }

  /// Sample `t` is drawn from distribution number `t`, counted round.
  Signals of_every_distribution(int channels, std::int64_t samples) {
    const std::vector<Distribution> distributions = all_distributions();
    Signals x(channels, samples);
    for (std::int64_t t = 0; t < samples; ++t) {
      const Signals column = signals(channels, 1, distributions[t % distributions.size()]);
      for (int c = 0; c < channels; ++c) x(c, t) = column(c, 0);
    }
    return x;
  }

  /// The default algorithm runs in every placement, and the others in one of each layout.
  void expect_oracle(const Signals& x, Reference method, const GroupOf& group_of = {}) {
    const oracle::Referenced expected = method == Reference::mean
                                            ? oracle::subtract_mean(x, precision(), group_of)
                                            : oracle::subtract_median(x, precision(), group_of);
    const auto expect = [&](MedianAlgorithm algorithm, const Placement& placement) {
      const ReferenceCall call{method,    algorithm,          group_of,
                               placement, random.chance(0.5), random.chance(0.5)};
      SCOPED_TRACE(testing::Message() << "method " << static_cast<int>(method) << ", algorithm "
                                      << static_cast<int>(algorithm) << ", " << placement
                                      << (call.in_place ? ", in place" : ""));
      const oracle::Referenced actual = subtract(x, call);
      EXPECT_TRUE(same(actual.traces, expected.traces));
      if (call.wants_reference) {
        EXPECT_TRUE(same(actual.reference, expected.reference));
      }
    };
    for (const Placement& placement : placements()) expect(MedianAlgorithm::automatic, placement);
    if (method == Reference::mean || !GetParam().device) return;
    for (const MedianAlgorithm algorithm : algorithms(x.channels)) {
      for (const Placement& placement : one_of_each_layout(random)) expect(algorithm, placement);
    }
  }

  void expect_both_methods(const Signals& x, const GroupOf& group_of = {}) {
    expect_oracle(x, Reference::mean, group_of);
    expect_oracle(x, Reference::median, group_of);
  }

  static std::vector<MedianAlgorithm> algorithms(int channels) {
    if (channels > 1024) return {MedianAlgorithm::selection};
    return {MedianAlgorithm::selection, MedianAlgorithm::rank_count, MedianAlgorithm::bitonic};
  }
};
SPIKEFRONT_ON_EVERY_TARGET(ReferenceTest);

TEST_P(ReferenceTest, EvenMedianLiesBetweenTheMiddleValues) {
  for (const MedianAlgorithm algorithm : algorithms(4)) {
    const auto result = subtract(Signals::of_one_sample({1, 2, 4, 10}), {.algorithm = algorithm});
    EXPECT_TRUE(same(result.traces.values, {-2, -1, 1, 7}));
    EXPECT_TRUE(same(result.reference.values, {3}));
  }
}

TEST_P(ReferenceTest, OddMedianIsAValueEvenIfTwiceItOverflows) {
  const double big = precision().largest();
  for (const MedianAlgorithm algorithm : algorithms(3)) {
    const auto result = subtract(Signals::of_one_sample({big, 0, big}), {.algorithm = algorithm});
    EXPECT_TRUE(same(result.traces.values, {0, -big, 0}));
  }
}

TEST_P(ReferenceTest, MeanAddsInTheDocumentedOrder) {
  // Channels 0 and 32 cancel in the first partial sum, before any 1 can be lost against them.
  Signals x(33, 1, 1);
  x(0, 0) = 0x1p60;
  x(32, 0) = -0x1p60;
  EXPECT_EQ(subtract(x, {.method = Reference::mean}).reference(0, 0), precision()(31.0 / 33));
  // Neighbours are paired: (big + 1) + (-big + 1) loses both ones, where other orders keep some.
  const Signals pairs = Signals::of_one_sample({0x1p60, 1, -0x1p60, 1});
  EXPECT_EQ(subtract(pairs, {.method = Reference::mean}).reference(0, 0), 0);
}

TEST_P(ReferenceTest, OneNanAnywhereMakesTheReferenceNan) {
  for (const int channels : {1, 4, 33, 130}) {
    Signals x = signals(channels, channels + 1, Distribution::gaussian);
    for (int c = 0; c < channels; ++c) x(c, c) = c % 2 == 0 ? nan : -nan;
    expect_both_methods(x);
    const Signals reference = subtract(x, {}).reference;
    EXPECT_TRUE(same(reference.slice(0, channels), Signals(1, channels, nan)));
    EXPECT_FALSE(std::isnan(reference(0, channels)));
  }
}

TEST_P(ReferenceTest, ChannelCountsAroundEveryEdge) {
  for (const int channels : around({2, 5, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024})) {
    expect_both_methods(of_every_distribution(channels, channels < 200 ? 72 : 36));
  }
}

TEST_P(ReferenceTest, ThousandsOfChannels) {
  for (const int channels : {1536, 2048, 2049, 4096, 5000}) {
    expect_both_methods(of_every_distribution(channels, 17));
  }
}

TEST_P(ReferenceTest, ShanksOfAVeryWideProbe) {
  // Shank 2 has no channels.
  const GroupOf shanks = grouped(4000, [](int c) { return c % 97 == 0 ? -1 : c / 48 % 3 * 3 / 2; });
  expect_both_methods(of_every_distribution(4000, 35), shanks);
}

TEST_P(ReferenceTest, LongRowsOfAVeryWideProbe) {
  const Signals x = signals(3600, 2060, Distribution::gaussian);
  const ReferenceCall call{.method = Reference::mean,
                           .placement = {.layout = Layout::channel_major, .row_gap = 1},
                           .in_place = true};
  EXPECT_TRUE(same(subtract(x, call).traces, oracle::subtract_mean(x, precision()).traces));
}

TEST_P(ReferenceTest, TheMostChannels) {
  Signals x = signals(max_channels, 3, Distribution::gaussian);
  for (int c = 0; c < max_channels; ++c) x(c, 1) = std::round(x(c, 1));
  expect_both_methods(x);
  expect_both_methods(x.slice(0, 1), grouped(max_channels, [](int c) { return c; }));
}

TEST_P(ReferenceTest, SampleCountsAroundEveryEdge) {
  const Signals few = signals(4, 4097, Distribution::gaussian);
  const Signals many = signals(100, 257, Distribution::gaussian);
  for (const int samples : around({1, 4, 16, 32, 64, 128, 256, 1024, 4096})) {
    expect_both_methods(few.slice(0, samples));
    if (samples <= many.samples) expect_both_methods(many.slice(0, samples));
  }
}

TEST_P(ReferenceTest, MedianOfEveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    for (const int channels : {30, 161, 384}) {
      expect_oracle(signals(channels, 100, distribution), Reference::median);
    }
  }
}

TEST_P(ReferenceTest, EachGroupHasItsOwnReference) {
  const auto result =
      subtract(Signals::of_one_sample({1, 10, nan, 3, 30, 7}), {.group_of = {0, 2, -1, 0, 2, -1}});
  EXPECT_TRUE(same(result.traces.values, {-1, -10, nan, 1, 10, 7}));
  EXPECT_TRUE(same(result.reference.values, {2, nan, 20}));
}

TEST_P(ReferenceTest, GroupsOfEveryShape) {
  for (const int channels : {7, 64, 385, 1536}) {
    const Signals x = of_every_distribution(channels, channels < 1000 ? 68 : 15);
    const auto expect = [&](const char* shape, auto rule) {
      SCOPED_TRACE(shape);
      expect_both_methods(x, grouped(channels, rule));
    };
    expect("tetrodes", [](int c) { return c / 4; });
    expect("shanks", [&](int c) { return c * 4 / channels; });
    expect("interleaved", [](int c) { return c % 3; });
    expect("one, with some left out", [](int c) { return c % 97 == 5 ? -1 : 0; });
    expect("with empty ones", [](int c) { return c / 48 % 2 == 0 ? 5 : 2; });
    expect("of all sizes",
           [&](int) { return static_cast<int>(std::log2(1 + random.index(2000))) - 1; });
  }
}

TEST_P(ReferenceTest, WithEveryChannelLeftOutAllAreCopied) {
  const Signals x = signals(5, 40, Distribution::some_nans);
  for (const Reference method : {Reference::mean, Reference::median}) {
    for (const Placement& placement : placements()) {
      const ReferenceCall call{.method = method,
                               .group_of = GroupOf(5, -1),
                               .placement = placement,
                               .wants_reference = false};
      EXPECT_TRUE(same(subtract(x, call).traces, x));
    }
  }
}

TEST_P(ReferenceTest, SortingAlgorithmsTakeManyChannelsInSmallGroups) {
  const Signals x = signals(2048, 5, Distribution::ties);
  const GroupOf halves = grouped(2048, [](int c) { return c % 2; });
  const Signals expected = oracle::subtract_median(x, precision(), halves).traces;
  for (const MedianAlgorithm algorithm : algorithms(1024)) {
    EXPECT_TRUE(same(subtract(x, {.algorithm = algorithm, .group_of = halves}).traces, expected));
  }
}

TEST_P(ReferenceTest, InputAndOutputMayDifferInPitchAndAlignment) {
  const Signals x = signals(100, 132, Distribution::gaussian);
  const Signals expected = oracle::subtract_median(x, precision()).traces;
  for (const Placement& from : placements()) {
    for (const Placement& to : placements()) {
      if (from.layout != to.layout) continue;
      const Signals actual = on_target([&]<class T, class Space>(Context<Space>& context, T) {
        const Placed<T, Space> input(context, x, from);
        const Placed<T, Space> output(context, x.channels, x.samples, to);
        subtract_reference(context, input.view(), output.view().starting_at(from.first_sample));
        return output.read();
      });
      EXPECT_TRUE(same(actual, expected)) << from << " to " << to;
    }
  }
}

TEST(ReferenceArguments, BadOnesAreRefusedBeforeAnyWork) {
  auto cpu = make_context<Host>();
  std::vector<float> values(4000, 1);
  const auto at = [&](int offset, int channels, int samples) {
    return time_major<Host>(values.data() + offset, channels, samples);
  };
  const auto x = at(0, 4, 10);
  const Groups<Host> three(cpu, {0, 0, 1});

  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, at(100, 5, 10)); }, {"output", "4", "5"}));
  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, at(100, 4, 9)); }, {"output", "10", "9"}));
  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, at(4, 4, 10)); }, {"input", "overlap"}));
  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, channel_major<Host>(&values[100], 4, 10)); },
                      {"layout"}));
  EXPECT_TRUE(
      refused([&] { subtract_reference(cpu, x, x, {.groups = &three}); }, {"groups", "3", "4"}));
  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, x, {.reference = at(100, 2, 10)}); },
                      {"reference", "2"}));
  EXPECT_TRUE(refused([&] { subtract_reference(cpu, x, x, {.reference = at(35, 1, 10)}); },
                      {"reference", "overlap"}));
  for (const auto algorithm : {MedianAlgorithm::rank_count, MedianAlgorithm::bitonic}) {
    const auto wide = at(0, 1025, 1);
    EXPECT_TRUE(refused([&] { subtract_reference(cpu, wide, wide, {.algorithm = algorithm}); },
                        {"algorithm", "1024", "1025"}));
  }
  EXPECT_TRUE(refused([&] { return Groups<Host>(cpu, {0, -2}); }, {"group_of", "-2"}));
  EXPECT_TRUE(refused([&] { return Groups<Host>(cpu, {}); }, {"group_of", "0 channels"}));
  EXPECT_EQ(values, std::vector<float>(4000, 1));
}

TEST(ReferenceArguments, TwoSlicesOfOneMatrixAreApart) {
  auto cpu = make_context<Host>();
  std::vector<float> values{1, 3, 0, 0, 10, 20, 0, 0};
  subtract_reference(cpu, time_major<Host>(values.data(), 2, 2, 4),
                     time_major<Host>(&values[2], 2, 2, 4));
  EXPECT_EQ(values, (std::vector<float>{1, 3, -1, 1, 10, 20, -5, 5}));
}

}  // namespace
}  // namespace spikefront::test
