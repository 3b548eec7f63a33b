#include "spikefront/filter.hpp"

#include <algorithm>

#include "support/filter.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr Pass passes[] = {Pass::zero_phase, Pass::causal};

class FilterTest : public TargetTest {
 protected:
  Signals filtered(const Signals& x, FilterCall call) {
    call.precision = precision();
    return on_back_end([&](auto& context) { return run_filter(context, x, call); });
  }

  /// The whole recording in one call on the CPU, which every other way must equal.
  Signals plainly_filtered(const Signals& x, const FilterCall& call) {
    return run_filter(cpu_, x,
                      {.pass = call.pass,
                       .band = call.band,
                       .precision = precision(),
                       .columns = call.columns,
                       .gains = call.gains});
  }

  FilterCall placed_at_random(FilterCall call) {
    call.reads_int16 = random.chance(0.5);
    call.input = placements()[random.index(std::ssize(placements()))];
    call.output = placements()[random.index(std::ssize(placements()))];
    call.input.first_sample = 0;
    return call;
  }

  /// Within the bound of the oracle, and the same in any placement and on either back end.
  void expect_oracle(const Signals& x, const Band& band = {30000}) {
    for (const Pass pass : passes) {
      SCOPED_TRACE(testing::Message()
                   << pass << ", " << describe(band) << ", " << x.samples << " samples");
      const Signals plain = plainly_filtered(x, {pass, band});
      EXPECT_LT(share_of_filter_bound(plain, filter_oracle(x, pass, band)), 1);
      for (int trial = 0; trial < 3; ++trial) {
        const FilterCall call = placed_at_random({pass, band});
        EXPECT_TRUE(same(filtered(x, call), plain)) << call.input << " to " << call.output;
      }
    }
  }

 private:
  Context<Host> cpu_ = make_context<Host>();
};
SPIKEFRONT_ON_EVERY_TARGET(FilterTest);

TEST_P(FilterTest, AConstantChannelGivesZeros) {
  const Signals x = Signals::of_channels(
      {std::vector(9000, 30000.0), std::vector(9000, -32768.0), std::vector(9000, 0.0)});
  for (const Pass pass : passes) {
    for (const Band band : {Band{30000}, Band{.sample_rate = 30000, .high = 0, .order = 1}}) {
      EXPECT_TRUE(same(filtered(x, placed_at_random({pass, band})), Signals(3, 9000))) << pass;
      EXPECT_TRUE(same(filtered(precision()(Signals(1, 50, 0.1)), {pass, band}), Signals(1, 50)))
          << pass;
    }
  }
}

TEST_P(FilterTest, EveryOrderOfBandPassAndHighPass) {
  const Signals x = random.recording(3, 8000);
  for (int order = 1; order <= 8; ++order) {
    expect_oracle(x, {.sample_rate = 30000, .order = order});
    expect_oracle(x, {.sample_rate = 30000, .high = 0, .order = order});
  }
}

TEST_P(FilterTest, LongAndShortWarmUps) {
  const Signals x = random.recording(2, 30000);
  expect_oracle(x, {50000, 100, 6000, 8});
  expect_oracle(x, {50000, 100, 0, 5});
  expect_oracle(x, {10000, 2000, 0, 2});
  expect_oracle(x, {12500, 300, 6000, 5});
}

TEST_P(FilterTest, ChannelCountsAroundEveryEdge) {
  for (const int channels : around({2, 5, 16, 32, 64, 96, 256, 384, 512, 1024})) {
    expect_oracle(random.recording(channels, channels < 40 ? 300 : 40));
  }
  for (const int channels : {1536, 5000}) expect_oracle(random.recording(channels, 36));
  expect_oracle(random.recording(70, 4500));
}

TEST_P(FilterTest, TheMostChannels) {
  const Signals few = random.recording(16, 5);
  Signals x(max_channels, 5);
  for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] = few.values[i % few.values.size()];
  for (const Pass pass : passes) {
    const Signals expected = plainly_filtered(few, {pass});
    const Signals actual = filtered(x, placed_at_random({pass}));
    for (const int c : {0, 32767, 32768, 65535})
      EXPECT_TRUE(same(actual.channel(c), expected.channel(c % 16)));
  }
}

TEST_P(FilterTest, SampleCountsAroundThePaddingTheWarmUpAndTheBlock) {
  const Butterworth filter({30000});
  const auto block = static_cast<int>(filter.grid().length);
  const auto warm_up = static_cast<int>(filter.grid().warm_up);
  const Signals x = random.recording(3, 2 * block + 1);
  for (const int samples :
       around({1, 4, 16, 33, 64, 256, warm_up, block, block + 33, block + warm_up, 2 * block})) {
    expect_oracle(x.slice(0, samples));
  }
}

TEST_P(FilterTest, BetweenEveryTwoPlacements) {
  const Signals x = random.recording(36, 200);
  for (const Pass pass : passes) {
    const Signals plain = plainly_filtered(x, {pass});
    for (Placement input : placements()) {
      for (const Placement& output : placements()) {
        input.first_sample = 0;
        const FilterCall call{
            .pass = pass, .reads_int16 = random.chance(0.5), .input = input, .output = output};
        EXPECT_TRUE(same(filtered(x, call), plain)) << pass << ", " << input << " to " << output;
      }
    }
  }
}

TEST_P(FilterTest, ColumnsAreChosenButNotTrustedAndGainsApplied) {
  const Signals x = random.recording(41, 4000);
  FilterCall call{.columns = {40, -1, 41, INT32_MAX, INT32_MIN, 0, 0}};
  for (int c = 3; c < 38; ++c) call.columns.push_back(c);
  call.gains = precision()(random.choices({0.195, -2.34375, 0, 1e-6}, std::ssize(call.columns)));
  Signals chosen(static_cast<int>(call.columns.size()), x.samples);
  for (int c = 0; c < chosen.channels; ++c) {
    if (call.columns[c] < 0 || call.columns[c] >= x.channels) continue;
    for (int t = 0; t < x.samples; ++t) chosen(c, t) = x(call.columns[c], t) * call.gains[c];
  }
  for (const Pass pass : passes) {
    call.pass = pass;
    const Signals plain = plainly_filtered(x, call);
    EXPECT_LT(share_of_filter_bound(plain, filter_oracle(chosen, pass, {30000})), 1) << pass;
    for (int trial = 0; trial < 4; ++trial)
      EXPECT_TRUE(same(filtered(x, placed_at_random(call)), plain)) << pass;
  }
}

TEST_P(FilterTest, PiecesEqualTheWholeWhereverTheSamplesStart) {
  const Signals x = random.recording(5, 13000);
  for (const Pass pass : passes) {
    for (const Placement& placement : placements()) {
      FilterCall call{.pass = pass, .input = placement, .output = placement};
      const Signals whole = filtered(x, call);
      EXPECT_LT(share_of_filter_bound(whole, filter_oracle(x, pass, {30000})), 1);
      call.cuts = {0, 1, 2, 63, 64, 64, 3583, 3584, 3585, 12999};
      for (int cut = 0; cut < 6; ++cut) call.cuts.push_back(random.index(x.samples));
      std::sort(call.cuts.begin(), call.cuts.end());
      EXPECT_TRUE(same(filtered(x, call), whole)) << pass << ", " << placement;
    }
  }
}

TEST_P(FilterTest, RingingThatDiesAwayIsTheSameEverywhere) {
  // A short warm-up or a long flat interval lets the state decay towards the denormals.
  Signals x(2, 12000);
  x(0, 100) = 30000;
  x(1, 7000) = -1;
  for (const Pass pass : passes) {
    for (const Band band :
         {Band{30000}, Band{.sample_rate = 30000, .low = 3000, .high = 0, .order = 2}}) {
      FilterCall call = placed_at_random({pass, band});
      call.cuts = {101, 3000, 3001, 7777};
      EXPECT_TRUE(same(filtered(x, call), plainly_filtered(x, call)))
          << pass << ", " << describe(band);
    }
  }
}

TEST_P(FilterTest, AwkwardValuesStayOnTheirChannel) {
  Signals x = random.recording(6, 5000);
  const Signals clean = x;
  x(1, 2500) = nan;
  x(3, 4999) = inf;
  for (int t = 0; t < x.samples; ++t) x(5, t) *= precision().least_denormal();
  for (const Pass pass : passes) {
    const Signals actual = filtered(x, {pass});
    const Signals expected = plainly_filtered(clean, {pass});
    EXPECT_TRUE(same(actual, plainly_filtered(x, {pass}))) << pass;
    EXPECT_TRUE(std::isnan(actual(1, 2500)));
    if (pass == Pass::causal) {
      EXPECT_TRUE(std::isnan(actual(1, 2559)));
      EXPECT_TRUE(std::isfinite(actual(1, 2560)));
      EXPECT_NEAR(actual(1, 3000), expected(1, 3000), 0.1);
    }
    for (const int c : {0, 2, 4}) EXPECT_TRUE(same(actual.channel(c), expected.channel(c))) << pass;
  }
}

TEST_P(FilterTest, TheCausalFilterWorksInPlaceAndStartsAfreshAfterAReset) {
  const Signals x = random.recording(35, 300);
  for (const Placement& placement : placements()) {
    const Signals actual = on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> earlier(context, x.slice(9, 50), placement);
      const Placed<T, Space> traces(context, x, placement);
      CausalFilter<T, Space> filter(context, Butterworth({.sample_rate = 30000, .gentle = false}),
                                    x.channels);
      filter.apply(context, earlier.view(), earlier.view());
      filter.reset(context);
      filter.apply(context, traces.view(), traces.view());
      return traces.read();
    });
    EXPECT_TRUE(same(actual, plainly_filtered(x, {Pass::causal}))) << placement;
  }
}

TEST(FilterArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  std::vector<float> values(200);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[100], 4, 10);
  const std::vector<float> three(3);
  const std::vector<std::int32_t> columns{3, 2, 1, 0};
  const Butterworth filter({30000});
  CausalFilter<float, Host> causal(cpu, filter, 4);

  EXPECT_TRUE(refused([&] { filter_zero_phase(cpu, x, filter, x); }, {"overlap"}));
  EXPECT_TRUE(refused([&] { filter_zero_phase(cpu, x, filter, y.starting_at(1)); },
                      {"output", "[1, 11)", "[0, 10)"}));
  EXPECT_TRUE(refused([&] { filter_zero_phase(cpu, x, filter, y, {.gains = three}); },
                      {"gains", "3", "4"}));
  EXPECT_TRUE(refused([&] { filter_zero_phase(cpu, x, filter, time_major<Host>(y.data, 3, 10)); },
                      {"columns"}));
  EXPECT_TRUE(refused([&] { causal.apply(cpu, x, y.slice({0, 9})); }, {"output", "9", "10"}));
  EXPECT_TRUE(refused([&] { causal.apply(cpu, x, x, {.columns = columns}); }, {"overlap"}));
  EXPECT_TRUE(refused([&] { return CausalFilter<float, Host>(cpu, filter, 0); }, {"0 channels"}));
}

}  // namespace
}  // namespace spikefront::test
