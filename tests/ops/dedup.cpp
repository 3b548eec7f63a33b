#include "spikefront/dedup.hpp"

#include <map>
#include <optional>
#include <utility>

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using oracle::DedupRule;
using oracle::Rows;

struct DedupCall {
  DedupRule rule;
  std::optional<std::int64_t> capacity;  ///< Of the survivors; by default room for all candidates.
  std::int64_t missing = 0;              ///< Candidates that were found but not stored.
  std::int64_t first_sample = 0;
  bool wants_details = true;  ///< Flags and masks.
};

struct Outcome {
  Listed survivors;
  std::vector<std::uint8_t> flags;
  Rows participants;
};

template <class T, class Space>
Outcome run(Context<Space>& context, const Hits& hits, const Rows& rows, const DedupCall& call) {
  const std::int64_t size = std::ssize(hits);
  const std::int64_t room = call.missing > 0 ? size : size + 5;
  const Neighbours<Space> neighbours(context, channel_rows(rows));
  const std::size_t words = neighbours.mask_words();
  GuardedList<T, Space> candidates(context, {hits, size + call.missing}, room, call.first_sample);
  GuardedList<T, Space> survivors(context, call.capacity.value_or(size), call.first_sample);
  Guarded<std::uint8_t, Space> flags(context, call.wants_details ? room : 0);
  Guarded<std::uint32_t, Space> masks(context,
                                      call.wants_details ? room * neighbours.mask_words() : 0);
  const auto heights = upload(context, cast<T>(call.rule.heights));
  deduplicate(context, candidates.ref(), neighbours, survivors.ref(),
              {call.rule.window, shifted({call.rule.start, call.rule.stop}, call.first_sample),
               heights, call.rule.keep_ties, flags.span(), masks.span()});

  Outcome outcome{survivors.read(), flags.read(), Rows(size)};
  if (!call.wants_details) return outcome;
  outcome.flags.resize(size);
  const std::vector<std::uint32_t> all_masks = masks.read();
  for (std::int64_t i = 0; i < size; ++i) {
    if (hits[i].channel < 0 || hits[i].channel >= std::ssize(rows)) continue;
    outcome.participants[i] =
        neighbours.participants(hits[i].channel, {&all_masks[i * words], words});
  }
  return outcome;
}

class DedupTest : public TargetTest {
 protected:
  Outcome dedup(const Hits& candidates, const Rows& rows, const DedupCall& call) {
    return on_target(
        [&]<class T>(auto& context, T) { return run<T>(context, candidates, rows, call); });
  }

  Hits survivors(const Hits& candidates, const DedupRule& rule) {
    return dedup(candidates, line(4, 1), {rule}).survivors.hits;
  }

  /// Ordered by time, with few distinct strengths. Fewer than `count` if some coincide.
  Hits random_candidates(int count, int channels, std::int64_t samples) {
    std::map<std::pair<std::int64_t, int>, double> values;
    for (int i = 0; i < count; ++i) {
      values[{random.integer(0, samples - 1), random.index(channels)}] =
          random.choices({-1, 1}, 1).front();
    }
    Hits hits;
    for (const auto& [place, sign] : values)
      hits.push_back({place.first, place.second, sign * (1 + random.index(6))});
    return hits;
  }

  void expect_oracle(const Hits& candidates, const Rows& rows, const DedupRule& rule) {
    SCOPED_TRACE(testing::Message() << candidates.size() << " candidates on " << rows.size()
                                    << " channels, window " << rule.window);
    const oracle::Deduplicated expected = oracle::deduplicate(candidates, rows, rule, precision());
    const Outcome detailed = dedup(candidates, rows, {.rule = rule, .first_sample = -17});
    EXPECT_TRUE(same(detailed.survivors.hits, expected.survivors));
    EXPECT_EQ(detailed.flags, expected.flags);
    EXPECT_EQ(detailed.participants, expected.participants);

    const Outcome plain = dedup(candidates, rows,
                                {.rule = rule,
                                 .capacity = std::ssize(expected.survivors),
                                 .first_sample = (std::int64_t{1} << 32) - 40,
                                 .wants_details = false});
    EXPECT_TRUE(same(plain.survivors.hits, expected.survivors));
    EXPECT_EQ(plain.survivors.found, std::ssize(expected.survivors));
  }
};
SPIKEFRONT_ON_EVERY_TARGET(DedupTest);

TEST_P(DedupTest, ARivalThatLosesStillCounts) {
  EXPECT_TRUE(same(survivors({{0, 0, 9}, {8, 0, 7}, {16, 0, 5}}, {.window = 10}), {{0, 0, 9}}));
}

TEST_P(DedupTest, TheWindowIncludesItsEnds) {
  EXPECT_TRUE(same(survivors({{0, 0, 5}, {10, 1, -9}, {20, 2, 5}}, {.window = 10}), {{10, 1, -9}}));
  EXPECT_EQ(survivors({{0, 0, 5}, {11, 1, -9}, {22, 2, 5}}, {.window = 10}).size(), 3U);
  EXPECT_TRUE(
      same(survivors({{0, 0, 5}, {0, 1, 6}, {1, 0, 9}}, {.window = 0}), {{0, 1, 6}, {1, 0, 9}}));
}

TEST_P(DedupTest, SamplesTwoToThe32ApartAreNoRivals) {
  const Hits far{{0, 0, 5}, {std::int64_t{1} << 32, 0, 9}};
  EXPECT_TRUE(same(survivors(far, {.window = 10}), far));
  EXPECT_TRUE(same(survivors(far, {.window = INT64_MAX}), {far[1]}));
}

TEST_P(DedupTest, OfEqualsTheEarlierWinsAndThenTheLowerChannel) {
  const Hits equals{{5, 1, -7}, {5, 2, 7}, {6, 0, 7}};
  EXPECT_TRUE(same(survivors(equals, {}), {{5, 1, -7}}));
  EXPECT_TRUE(same(survivors(equals, {.keep_ties = true}), {{5, 1, -7}, {5, 2, 7}}));
}

TEST_P(DedupTest, HeightsMakeStrengthRelative) {
  const Hits pair{{0, 0, -100}, {1, 1, -60}};
  EXPECT_TRUE(same(survivors(pair, {}), {pair[0]}));
  EXPECT_TRUE(same(survivors(pair, {.heights = {50, 20, 1, 1}}), {pair[1]}));
}

TEST_P(DedupTest, CandidatesOutsideTheReportAreOnlyRivals) {
  const Hits hits{{9, 0, 9}, {10, 0, 5}, {10, 3, 5}, {19, 0, 1}, {20, 3, 9}};
  EXPECT_TRUE(
      same(survivors(hits, {.window = 2, .start = 10, .stop = 20}), {{10, 3, 5}, {19, 0, 1}}));
}

TEST_P(DedupTest, AMaskNamesTheChannelsOfACandidateAndItsRivals) {
  const Outcome outcome = dedup({{0, 0, 3}, {1, 1, 9}, {1, 3, 4}, {90, 2, 1}}, line(4, 1), {});
  EXPECT_EQ(outcome.participants, (Rows{{0, 1}, {0, 1}, {3}, {2}}));
  EXPECT_EQ(outcome.flags, (std::vector<std::uint8_t>{0, 1, 1, 1}));
}

TEST_P(DedupTest, CandidateCountsAroundEveryEdge) {
  const Hits all = random_candidates(4200, 384, 20000);
  for (const int count : around({1, 32, 64, 128, 256, 512, 1024, 4096})) {
    expect_oracle({all.begin(), all.begin() + count}, line(384, 6), {});
  }
}

TEST_P(DedupTest, AWideProbeWithHundredsOfCandidatesInEachWindow) {
  constexpr int channels = 200;
  const Hits hits = random_candidates(2000, channels, 60);
  const std::vector<double> heights = random.choices({1, 2, 3}, channels);
  expect_oracle(hits, line(channels, 1), {.window = 4});
  expect_oracle(hits, line(channels, 2),
                {.window = 9, .start = 10, .stop = 50, .heights = heights, .keep_ties = true});
}

TEST_P(DedupTest, ProbesOfEverySize) {
  for (const int channels : {1, 2, 3, 31, 33, 384, 385, 1536, 5000, max_channels}) {
    expect_oracle(random_candidates(1000, channels, 20 + 40000 / channels), line(channels, 3),
                  {.window = 10});
  }
}

TEST_P(DedupTest, RowsOfSeveralMaskWords) {
  for (const int channels : around({32, 64, 300})) {
    expect_oracle(random_candidates(400, channels, 300), line(channels, channels), {.window = 12});
  }
}

TEST_P(DedupTest, EveryOptionOnIrregularTables) {
  for (int trial = 0; trial < 40; ++trial) {
    const int channels = 1 + random.index(80);
    Rows rows(channels);  // With gaps, and not symmetric.
    for (int c = 0; c < channels; ++c) {
      for (int k = 0; k < channels; ++k) {
        if (k == c || random.chance(0.15)) rows[c].push_back(k);
      }
    }
    DedupRule rule{.window = random.index(12), .keep_ties = random.chance(0.5)};
    if (random.chance(0.5))
      rule.heights = precision()(random.choices({1, 2, 3, 0.1, 0.3}, channels));
    if (random.chance(0.5)) {
      rule.start = random.index(100);
      rule.stop = 100 + random.index(100);
    }
    expect_oracle(random_candidates(600, channels, 200), rows, rule);
  }
}

TEST_P(DedupTest, AFloodOfEqualCandidates) {
  Hits flood;
  for (int t = 0; t < 20; ++t) {
    for (int c = 0; c < 100; ++c) flood.push_back({t, c, -5});
  }
  expect_oracle(flood, line(100, 4), {.window = 15});
  expect_oracle(flood, line(100, 4), {.window = 15, .keep_ties = true});
}

TEST_P(DedupTest, InfiniteAndNanStrengths) {
  Hits hits = random_candidates(500, 8, 400);
  for (Hit& hit : hits) hit.value = random.choices({inf, -inf, nan, 0, 1, -2}, 1).front();
  expect_oracle(hits, line(8, 1), {.window = 3});
  expect_oracle(hits, line(8, 1), {.window = 3, .heights = {0, 0, inf, inf, 1, 3, 2, 1}});
}

TEST_P(DedupTest, ChannelsAreNotTrusted) {
  Hits hits = random_candidates(300, 8, 400);
  for (Hit& hit : hits) {
    if (random.chance(0.3))
      hit.channel =
          static_cast<int>(random.choices({-1, 8, 65536, INT32_MAX, INT32_MIN}, 1).front());
  }
  expect_oracle(hits, line(8, 2), {.window = 5, .heights = std::vector<double>(8, 2)});
}

TEST_P(DedupTest, AListThatIsTooSmallHoldsTheFirstAndSaysSo) {
  const Hits candidates = random_candidates(2000, 64, 9000);
  const Hits all = oracle::deduplicate(candidates, line(64, 2), {}, precision()).survivors;
  for (const std::int64_t capacity : std::vector<std::int64_t>{0, 1, 257, std::ssize(all) - 1}) {
    const Listed cut = dedup(candidates, line(64, 2), {.capacity = capacity}).survivors;
    EXPECT_EQ(cut.found, std::ssize(all));
    EXPECT_TRUE(same(cut.hits, {all.begin(), all.begin() + capacity}));
  }
}

TEST_P(DedupTest, AShortfallOfCandidatesCarriesThrough) {
  const Hits candidates = random_candidates(1000, 16, 9000);
  const Hits all = oracle::deduplicate(candidates, line(16, 2), {}, precision()).survivors;
  for (const std::int64_t stored :
       std::vector<std::int64_t>{0, 1, 500, std::ssize(candidates) - 1}) {
    const Hits first(candidates.begin(), candidates.begin() + stored);
    const Listed cut =
        dedup(first, line(16, 2), {.missing = std::ssize(candidates) - stored}).survivors;
    const std::int64_t decided = stored == 0 ? 0 : first.back().sample - 30;
    EXPECT_TRUE(same(cut.hits, oracle::within(all, 0, decided)));
    EXPECT_GT(cut.found, std::ssize(cut.hits));
    EXPECT_GE(cut.found, std::ssize(all));
  }
}

TEST_P(DedupTest, CandidatesOutOfOrderGiveNoWholeList) {
  const Hits ordered = random_candidates(1500, 16, 90000);
  for (const std::size_t place : {1, 32, 256, 1024, 1400}) {
    Hits hits = ordered;
    hits[place].sample = place == 32 ? INT64_MIN : hits[place - 1].sample - 1;
    const Listed result = dedup(hits, line(16, 2), {}).survivors;
    EXPECT_TRUE(result.hits.empty()) << place;
    EXPECT_GT(result.found, 0) << place;
  }
}

TEST_P(DedupTest, TheFormThatWaitsReturnsAWholeListOrThrows) {
  const Hits hits = random_candidates(300, 16, 3000);
  const Hits expected = oracle::deduplicate(hits, line(16, 2), {}, precision()).survivors;
  const auto whole = [&](const Listed& given) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Neighbours<Space> neighbours(context, channel_rows(line(16, 2)));
      GuardedList<T, Space> candidates(context, given, std::ssize(given.hits));
      const auto list = deduplicate(context, candidates.ref(), neighbours);
      EXPECT_EQ(list.capacity(), counts(context, list).found);
      return hits_of(download(context, list));
    });
  };
  EXPECT_TRUE(same(whole({hits, std::ssize(hits)}), expected));
  EXPECT_TRUE(same(whole({}), {}));
  EXPECT_THROW(whole({hits, std::ssize(hits) + 1}), ListOverflow);
  EXPECT_THROW(whole({{hits.rbegin(), hits.rend()}, std::ssize(hits)}), ListOverflow);
}

TEST(DedupArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  const Neighbours<Host> neighbours(cpu, channel_rows(line(4, 1)));
  const List<float, Host> in(cpu, 10);
  const List<float, Host> out(cpu, 10);
  const std::vector<float> heights(3);
  std::vector<std::uint8_t> flags(9);
  std::vector<std::uint32_t> masks(9);
  const auto refuses = [&](const DedupOptions<float, Host>& options,
                           std::initializer_list<const char*> words) {
    return refused([&] { deduplicate(cpu, in, neighbours, out, options); }, words);
  };
  EXPECT_TRUE(refuses({.window = -1}, {"window", "-1"}));
  EXPECT_TRUE(refuses({.range = {5, 4}}, {"range", "5", "4"}));
  EXPECT_TRUE(refuses({.heights = heights}, {"heights", "3", "4"}));
  EXPECT_TRUE(refuses({.flags = flags}, {"flags", "9", "10"}));
  EXPECT_TRUE(refuses({.masks = masks}, {"masks", "9", "10"}));
  EXPECT_TRUE(refused([&] { deduplicate(cpu, in, neighbours, in); }, {"candidates", "survivors"}));
  EXPECT_TRUE(
      refused([&] { neighbours.participants(4, std::span(masks).first(1)); }, {"channel 4"}));
  EXPECT_TRUE(refused([&] { neighbours.participants(0, masks); }, {"mask", "9"}));
}

TEST(DedupArguments, BadTablesAreRefused) {
  auto cpu = make_context<Host>();
  const auto refuses = [&](const ChannelRows& rows, const char* word) {
    return refused([&] { return Neighbours<Host>(cpu, rows); }, {"neighbours", word});
  };
  EXPECT_TRUE(refuses({}, "0 channels"));
  EXPECT_TRUE(refuses(channel_rows({{0, 2}, {1}}), "channel 2"));
  EXPECT_TRUE(refuses(channel_rows({{0}, {0}}), "hold channel 1"));
  EXPECT_TRUE(refuses(channel_rows({{1, 0}, {1}}), "ascend"));
  EXPECT_TRUE(refuses(channel_rows({{0, 0}, {1}}), "ascend"));
  EXPECT_TRUE(refuses({.offsets = {0, 3, 2}, .channels = {0, 1}}, "offsets"));
}

}  // namespace
}  // namespace spikefront::test
