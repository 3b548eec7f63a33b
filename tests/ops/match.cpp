#include "spikefront/match.hpp"

#include <algorithm>
#include <numeric>

#include "support/matching.hpp"

namespace spikefront::test {
namespace {

/// From -8 to 9 µm within `seconds` at the tip, and a little less higher up.
Motion sway(double seconds) { return {{0, {{0, seconds}, {0, 300}, {-8, -6, 9, 7}}}}; }

template <class Space>
UnitSpikes matched_on(Context<Space>& context, const UnitBank& bank, const MatchOptions& options,
                      const Signals& x, const Placement& placement = {}, SampleRange range = {}) {
  const Placed<float, Space> traces(context, x, placement);
  const TemplateMatcher matcher(context, bank, options);
  return download(context, matcher.find(context, traces.view(), range));
}

class MatchTest : public TargetTest {
 protected:
  /// A GPU must give the very bits of the CPU.
  UnitSpikes matched(const UnitBank& bank, const MatchOptions& options, const Signals& x,
                     const Placement& placement = {}, SampleRange range = {}) {
    UnitSpikes spikes = on_back_end(
        [&](auto& context) { return matched_on(context, bank, options, x, placement, range); });
    if (GetParam().device) {
      auto cpu = make_context<Host>();
      EXPECT_TRUE(spikes == matched_on(cpu, bank, options, x, placement, range));
    }
    return spikes;
  }

  void expect_oracle(const UnitBank& bank, const MatchOptions& options, const Signals& x,
                     const Placement& placement = {}) {
    EXPECT_TRUE(agree(matched(bank, options, x, placement),
                      oracle::match(bank, options, x, placement.first_sample)))
        << x.channels << " x " << x.samples << ", width " << bank.width << ", " << placement;
  }
};
SPIKEFRONT_ON_EVERY_BACK_END(MatchTest);

TEST_P(MatchTest, FollowsTheRuleInEveryLayout) {
  const UnitBank bank = made_up_units(30, 9);
  const Signals x = firing(random, bank, 1300, 250).traces;
  const UnitSpikes expected = oracle::match(bank, {}, x);
  ASSERT_GT(expected.size(), 40);
  for (const Placement& placement : placements()) {
    UnitSpikes found = matched(bank, {}, x, placement);
    for (UnitSpike& spike : found) spike.sample -= placement.first_sample;
    EXPECT_TRUE(agree(found, expected)) << placement;
  }
}

TEST_P(MatchTest, AndAtEveryLengthAndWidth) {
  for (const int samples : around({2, 16, 60, 512})) {
    const UnitBank bank = made_up_units(5, 2);
    expect_oracle(bank, {}, firing(random, bank, samples, 100).traces, {.first_sample = -7});
  }
  for (const auto& [before, width] : {std::pair{0, 6}, {7, 17}, {20, 45}, {64, 65}, {85, 256}}) {
    const UnitBank bank = made_up_units(4, 3, 0, before, width);
    expect_oracle(bank, {.threshold = 5, .rounds = 3}, firing(random, bank, 700, 200).traces);
  }
}

TEST_P(MatchTest, AndWithMoreChannelsAndNeighboursThanAWarpHasLanes) {
  UnitBank bank = made_up_units(64, 40, 0, 4, 12);
  for (SortedUnit& unit : bank.units) {
    UnitTemplate dense;
    for (int channel = 0; channel < bank.channels(); ++channel) {
      dense.channels.push_back(channel);
      for (float& weight : dense.weights.emplace_back())
        weight = static_cast<float>(random.gaussian());
    }
    unit.templates = {dense};
  }
  expect_oracle(bank, {}, firing(random, bank, 200, 400).traces);
}

TEST_P(MatchTest, ASpikeTakesTheTemplateOfItsOwnStep) {
  UnitBank bank = made_up_units(16, 6, 1, 7, 20);
  bank.sample_rate = 1000;  // For steps of 512 samples.
  const Motion motion = sway(2.2);
  const Signals x = firing(random, bank, 2200, 60, motion).traces;
  for (const std::int64_t first : {0, 300})
    expect_oracle(bank, {.motion = motion}, x, {.first_sample = first});
}

TEST_P(MatchTest, AndReachesAcrossThePartsOfALongStep) {
  UnitBank bank = made_up_units(8, 4, 1, 7, 20);
  bank.sample_rate = 32768;  // For steps of 32 tiles, which the back ends cut at 8, 11 and 16.
  const Motion motion = sway(1.2);
  const Signals x = firing(random, bank, 600, 1500).traces;
  for (const std::int64_t tile : {8, 11, 16, 32})
    expect_oracle(bank, {.motion = motion}, x, {.first_sample = 512 * tile - 300});
}

TEST_P(MatchTest, FindsSpikesThatCollide) {
  const UnitBank bank = made_up_units(48, 12);
  const Firing made = firing(random, bank, 20000, 500);
  const UnitSpikes found = matched(bank, {}, made.traces);
  EXPECT_GT(recall(found, made.spikes), 0.95);
  EXPECT_GT(recall(made.spikes, found), 0.95);
  EXPECT_LT(recall(matched(bank, {.rounds = 1}, made.traces), made.spikes), 0.8);
}

TEST_P(MatchTest, KrigedTemplatesFollowAStepThatWasNeverLearnt) {
  const UnitBank truth = made_up_units(64, 10, 7);
  UnitBank learnt = truth;
  for (SortedUnit& unit : learnt.units)
    std::erase_if(unit.templates, [](const UnitTemplate& each) { return std::abs(each.bin) > 1; });
  const Motion motion{{0, {{0}, {0}, {-65}}}};
  Firing made = firing(random, truth, 9000, 900, motion);
  std::erase_if(made.spikes,
                [&](const UnitSpike& spike) { return truth.units[spike.channel].depth < 65; });
  EXPECT_GT(recall(matched(learnt, {.motion = motion}, made.traces), made.spikes), 0.9);
  EXPECT_LT(recall(matched(learnt, {}, made.traces), made.spikes), 0.3);
  EXPECT_TRUE(matched(learnt, {.motion = {{0, {{0}, {0}, {1e9}}}}}, made.traces).empty());
}

TEST_P(MatchTest, PiecesWithTheirMarginsGiveTheSpikesOfTheWhole) {
  const UnitBank bank = made_up_units(12, 8, 1);
  const MatchOptions options{.motion = sway(1.1)};
  const Signals x = firing(random, bank, 33000, 150, options.motion).traces;
  const UnitSpikes whole = matched(bank, options, x);
  on_back_end([&]<class Space>(Context<Space>& context) {
    const Placed<float, Space> traces(context, x);
    const TemplateMatcher matcher(context, bank, options);
    const auto [before, after] = matcher.margins();
    UnitSpikes pieces;
    for (std::int64_t start = 0, stop = 0; start < x.samples; start = stop) {
      stop = start + random.integer(1, 3000);
      const auto piece = traces.view().slice({start - before, stop - 1 + after});
      std::ranges::copy(download(context, matcher.find(context, piece, {start, stop})),
                        std::back_inserter(pieces));
    }
    EXPECT_TRUE(pieces == whole);
  });
}

TEST_P(MatchTest, OfTwoUnitsWithOneTemplateTheFirstGetsEachSpikeOnce) {
  UnitBank bank = made_up_units(8, 1);
  const Firing made = firing(random, bank, 5000, 300);
  const UnitSpikes alone = matched(bank, {}, made.traces);
  ASSERT_GT(recall(alone, made.spikes), 0.9);
  bank.units.push_back(bank.units[0]);
  bank.units[1].id = 1;
  EXPECT_TRUE(matched(bank, {}, made.traces) == alone);
}

TEST_P(MatchTest, WhatIsNoNumberCountsAsZero) {
  const UnitBank bank = made_up_units(8, 3);
  Signals x = firing(random, bank, 900, 150).traces;
  for (const double value : {nan, inf, -inf, 3e38}) x(random.index(8), random.index(900)) = value;
  expect_oracle(bank, {}, x);
}

TEST_P(MatchTest, BlankedSpikesAreLeftOutAndAShortListHoldsTheFirst) {
  const UnitBank bank = made_up_units(8, 3);
  const Signals x = firing(random, bank, 3000, 150).traces;
  UnitSpikes expected = matched(bank, {}, x);
  const SampleRange blanked{1000, 1700};
  ASSERT_GT(std::erase_if(expected, [&](auto spike) { return blanked.contains(spike.sample); }), 5);
  on_back_end([&]<class Space>(Context<Space>& context) {
    const Placed<float, Space> traces(context, x);
    const auto marks = upload(context, std::vector(blanked.size(), Blanked::gap));
    const auto mask = time_major<Space>(marks.data(), 1, marks.size()).starting_at(blanked.start);
    const TemplateMatcher matcher(context, bank);
    EXPECT_TRUE(download(context, matcher.find(context, traces.view(), {}, mask)) == expected);
    const UnitSpikeList<Space> few(context, 4);
    matcher.find(context, traces.view(), few, {}, mask);
    EXPECT_EQ(counts(context, few), (ListCounts{std::ssize(expected), 4}));
    EXPECT_TRUE(std::ranges::equal(download_stored(context, few), std::span(expected).first(4)));
  });
}

TEST_P(MatchTest, NoUnitsOrNoSamplesGiveNoSpikes) {
  const Signals x = firing(random, made_up_units(4, 2), 600, 150).traces;
  EXPECT_TRUE(matched(made_up_units(4, 0), {}, x).empty());
  EXPECT_TRUE(matched(made_up_units(4, 2), {}, Signals(4, 0)).empty());
  UnitBank silent = made_up_units(4, 2);
  for (SortedUnit& unit : silent.units) unit.templates = {{}};
  EXPECT_TRUE(matched(silent, {}, x).empty());
}

TEST_P(MatchTest, TheResidualIsTheTracesLessTheFittedTemplates) {
  const UnitBank bank = made_up_units(10, 4, 1);
  const Motion motion = sway(0.6);
  const Firing made = firing(random, bank, 16000, 300, motion, 0);
  UnitSpikes spikes = made.spikes;
  spikes.push_back({15999, 4, {1, 1}});
  for (Placement placement : one_of_each_layout(random)) {
    placement.first_sample = 0;
    const Signals residual = on_back_end([&]<class Space>(Context<Space>& context) {
      const Placed<float, Space> traces(context, made.traces, placement);
      const auto list = upload(context, spikes);
      TemplateMatcher(context, bank, {.motion = motion}).subtract(context, list, traces.view());
      return traces.read();
    });
    const auto size = [](double value) { return std::abs(value); };
    EXPECT_LT(size(std::ranges::max(made.traces.values, {}, size)), 100);
    EXPECT_LT(size(std::ranges::max(residual.values, {}, size)), 1e-5) << placement;
  }
}

TEST_P(MatchTest, RefusesWhatContradictsItself) {
  const Signals x(4, 10);
  const auto refuses = [&](const char* words, auto change) {
    UnitBank bank = made_up_units(4, 2);
    MatchOptions options;
    change(bank, options);
    EXPECT_TRUE(refused([&] { matched(bank, options, x); }, {words}));
  };
  refuses("the units have 5", [](UnitBank& b, auto&) { b.sites.emplace_back(); });
  refuses("orthonormal", [](UnitBank& b, auto&) { b.basis[20] += 0.1F; });
  refuses("sample_rate", [](UnitBank& b, auto&) { b.sample_rate = 0; });
  refuses("two units have the id 0", [](UnitBank& b, auto&) { b.units[1].id = 0; });
  refuses("no template", [](UnitBank& b, auto&) { b.units[1].templates.clear(); });
  refuses("ascending", [](UnitBank& b, auto&) { b.units[0].templates[0].channels[0] = 4; });
  refuses("finite", [](UnitBank& b, auto&) { b.units[0].templates[0].weights[0][0] = NAN; });
  refuses("threshold", [](auto&, MatchOptions& o) { o.threshold = -7; });
  refuses("rounds", [](auto&, MatchOptions& o) { o.rounds = 0; });
  refuses("NaN", [](auto&, MatchOptions& o) { o.motion[0] = {{0}, {0}, {nan}}; });
}

TEST(UnitBankTest, WithoutAChannelItWhitensTheRestAsItsTemplatesExpect) {
  UnitBank bank = made_up_units(3, 1);
  bank.preprocess.matrix = {channel_rows(line(3, 2)), {2, -1, 0.5, -1, 4, -2, 0.5, -2, 3}, 3};
  const UnitBank rest = bank.without_channels({1});
  EXPECT_EQ(rest.preprocess.columns, (std::vector{0, 2}));
  EXPECT_EQ(rest.preprocess.matrix.weights(), (std::vector{1.75, 0.0, 0.0, 2.0}));
  const auto& before = bank.units[0].templates[0].weights;
  const auto& after = rest.units[0].templates[0].weights;
  EXPECT_FLOAT_EQ(after.at(0)[0], before[0][0] + before[1][0] / 4);
  EXPECT_FLOAT_EQ(after.at(1)[3], before[2][3] + before[1][3] / 2);
}

TEST(UnitBanks, GiveAUnitsOwnTemplatesAndKrigeTheOthers) {
  const UnitBank whole = made_up_units(48, 1, 2);
  SortedUnit unit = whole.units[0];
  unit.templates.pop_back();
  const std::vector<UnitTemplate> templates = whole.templates_of(unit, 1, 2);
  ASSERT_EQ(templates.size(), 2);
  EXPECT_EQ(templates[0], unit.templates.back());
  const auto off_by = [&](const UnitTemplate& guess) {
    const std::vector<float> truth = whole.waveform(whole.units[0].templates.back());
    return std::transform_reduce(truth.begin(), truth.end(), whole.waveform(guess).begin(), 0.F,
                                 std::plus{}, [](float a, float b) { return (a - b) * (a - b); });
  };
  EXPECT_LT(off_by(templates[1]), off_by(templates[0]) / 4);
}

}  // namespace
}  // namespace spikefront::test
