#include "spikefront/templates.hpp"

#include <numeric>

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using oracle::Rows;

Rows dense(int units, int channels) {
  std::vector<int> all(channels);
  std::iota(all.begin(), all.end(), 0);
  return Rows(units, all);
}

struct Spikes {
  std::vector<std::int64_t> samples;
  std::vector<std::int32_t> labels;
};

struct Call {
  Rows rows;
  TemplateOptions options{.before = 3, .width = 10};
  Precision state = in_double;
  Placement placement;
};

template <class State>
TemplateState<double> widened(const TemplateState<State>& state) {
  return {state.before,
          state.width,
          state.unit_channels,
          state.counts,
          cast<double>(state.means),
          cast<double>(state.m2),
          state.skips};
}

template <class T, class Space, class State>
void add(Context<Space>& context, Templates<Space, State>& templates,
         const Placed<T, Space>& traces, Spikes spikes) {
  for (std::int64_t& sample : spikes.samples)
    sample = shifted({sample, sample}, traces.view().first_sample).start;
  const auto samples = upload(context, spikes.samples);
  const auto labels = upload(context, spikes.labels);
  templates.add(context, traces.view(), samples.span(), labels.span());
  context.wait();
}

template <class T, class State, class Space>
TemplateState<double> run(Context<Space>& context, const Signals& x,
                          const std::vector<Spikes>& batches, const Call& call) {
  const auto units = static_cast<int>(call.rows.size());
  auto templates =
      call.rows == dense(units, x.channels)
          ? Templates<Space, State>(context, x.channels, units, call.options)
          : Templates<Space, State>(context, x.channels, channel_rows(call.rows), call.options);
  const Placed<T, Space> traces(context, x, call.placement);
  for (const Spikes& spikes : batches) add(context, templates, traces, spikes);
  return widened(templates.state(context));
}

void expect_state(const TemplateState<double>& actual, const oracle::Templates& expected) {
  EXPECT_EQ(actual.counts, expected.counts);
  EXPECT_EQ(actual.skips.spikes, expected.skipped);
  EXPECT_TRUE(same(actual.means, expected.means));
  EXPECT_TRUE(same(actual.m2, expected.m2));
}

class TemplatesTest : public TargetTest {
 protected:
  TemplateState<double> accumulate(const Signals& x, const std::vector<Spikes>& batches,
                                   const Call& call) {
    return on_target([&]<class T>(auto& context, T) {
      return call.state.single ? run<T, float>(context, x, batches, call)
                               : run<T, double>(context, x, batches, call);
    });
  }

  /// In no order, and some of them at the edges.
  Spikes random_spikes(int count, int units, std::int64_t samples) {
    Spikes spikes;
    for (int i = 0; i < count; ++i) {
      spikes.samples.push_back(random.integer(0, samples - 1));
      spikes.labels.push_back(random.index(units));
    }
    return spikes;
  }

  void expect_oracle(const Signals& x, const std::vector<Spikes>& batches, Call call) {
    for (const Precision state : {in_double, in_float}) {
      oracle::Templates expected{call.rows, call.options.before, call.options.width,
                                 call.options.edges == Edges::skip, state};
      for (const Spikes& spikes : batches) expected.add(x, spikes.samples, spikes.labels);
      for (const Placement& placement : one_of_each_layout(random)) {
        SCOPED_TRACE(testing::Message()
                     << x.channels << " channels, " << call.rows.size() << " units, width "
                     << call.options.width << ", " << batches[0].samples.size() << " spikes, "
                     << (state.single ? "float" : "double") << " state, " << placement);
        call.state = state;
        call.placement = placement;
        expect_state(accumulate(x, batches, call), expected);
      }
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(TemplatesTest);

TEST_P(TemplatesTest, ReadOutsOfKnownWaveforms) {
  const Signals x = Signals::of_channels({{1, 2, 3, 6, 0}, {0, 0, 8, 0, 0}});
  const auto state =
      accumulate(x, {{{1, 3, 4}, {0, 0, 2}}}, {dense(3, 2), {.before = 1, .width = 2}});
  const auto values = [](const TemplateState<double>::Waveforms& array) {
    return std::vector<double>(array.data(), array.data() + array.size());
  };
  EXPECT_EQ(state.counts, (std::vector<std::int64_t>{2, 0, 1}));
  EXPECT_EQ(state.mean(0)(1, 0), 4);
  EXPECT_TRUE(same(values(state.mean(0)), {2, 4, 4, 0}));
  EXPECT_TRUE(same(values(state.variance(0)), {1, 4, 16, 0}));
  EXPECT_TRUE(same(values(state.variance(0, 1)), {2, 8, 32, 0}));
  EXPECT_TRUE(same(values(state.standard_deviation(0)), {1, 2, 4, 0}));
  EXPECT_DOUBLE_EQ(state.standard_error(0)(1, 0), 4 / std::sqrt(2));
  // A unit with no spikes, or too few for a spread, reads as zeros.
  for (const auto& zeros : {values(state.mean(1)), values(state.variance(1)),
                            values(state.standard_error(1)), values(state.variance(2, 1))}) {
    EXPECT_TRUE(same(zeros, {0, 0, 0, 0}));
  }
}

TEST_P(TemplatesTest, SpikesAtTheBorderAreAddedOrSkippedButNeverJustCounted) {
  const Signals x = Signals::of_channels({{1, 2, 3, 4, 5}});
  const Spikes spikes{{0, 1, 2, 3, 4}, {0, 1, 2, 3, 4}};
  const auto repeated = accumulate(x, {spikes}, {dense(5, 1), {1, 3, Edges::repeat}});
  EXPECT_EQ(repeated.counts, (std::vector<std::int64_t>{1, 1, 1, 1, 1}));
  EXPECT_TRUE(same(repeated.means, {1, 1, 2, 1, 2, 3, 2, 3, 4, 3, 4, 5, 4, 5, 5}));
  const auto skipped = accumulate(x, {spikes}, {dense(5, 1), {1, 3, Edges::skip}});
  EXPECT_EQ(skipped.counts, (std::vector<std::int64_t>{0, 1, 1, 1, 0}));
  EXPECT_TRUE(same(skipped.means, {0, 0, 0, 1, 2, 3, 2, 3, 4, 3, 4, 5, 0, 0, 0}));
  EXPECT_EQ(skipped.skips.spikes, 2);
}

TEST_P(TemplatesTest, DeviationsSurviveALargeOffsetAndFullScaleValues) {
  Signals x(2, 4000);
  Spikes spikes;
  for (int t = 0; t < 4000; ++t) {
    x(0, t) = 16e6 + (t % 2 == 0 ? 1 : -1);
    x(1, t) = t % 2 == 0 ? 32767 : -32768;
    spikes.samples.push_back(t);
    spikes.labels.push_back(0);
  }
  const auto deviation = accumulate(x, {spikes}, {dense(1, 2), {0, 1}}).standard_deviation(0);
  EXPECT_NEAR(deviation(0, 0), 1, 1e-7);
  EXPECT_NEAR(deviation(1, 0), 32767.5, 1e-7);
}

TEST_P(TemplatesTest, AFloatStateFollowsAHundredThousandSpikes) {
  Signals x = signals(1, 100000, Distribution::gaussian);
  for (double& value : x.values) value = precision()(value - 150);
  const Spikes spikes = random_spikes(100000, 1, x.samples);
  const auto exact = accumulate(x, {spikes}, {dense(1, 1), {2, 6}, in_double});
  const auto rough = accumulate(x, {spikes}, {dense(1, 1), {2, 6}, in_float});
  const auto deviation = exact.standard_deviation(0);
  for (int k = 0; k < 6; ++k) {
    EXPECT_NEAR(rough.mean(0)(0, k), exact.mean(0)(0, k), 1e-3 * deviation(0, k));
    EXPECT_NEAR(rough.standard_deviation(0)(0, k), deviation(0, k), 1e-3 * deviation(0, k));
  }
}

TEST_P(TemplatesTest, ChannelCountsAroundEveryEdge) {
  for (const int channels : around({2, 5, 16, 32, 64, 96, 256, 384, 512, 1024})) {
    expect_oracle(signals(channels, 30, Distribution::gaussian), {random_spikes(12, 2, 30)},
                  {dense(2, channels)});
  }
  for (const int channels : {1536, 5000, max_channels}) {
    expect_oracle(signals(channels, 4, Distribution::ties), {random_spikes(4, 1, 4)},
                  {dense(1, channels), {1, 2}});
  }
}

TEST_P(TemplatesTest, WidthsAroundEveryEdge) {
  const Signals x = signals(5, 700, Distribution::gaussian);
  for (const int width : around({2, 32, 64, 90, 128, 256, 1024})) {
    const Edges edges = random.chance(0.7) ? Edges::repeat : Edges::skip;
    expect_oracle(x, {random_spikes(30, 3, 700)},
                  {dense(3, 5), {random.index(width + 5), width, edges}});
  }
}

TEST_P(TemplatesTest, SpikeAndUnitCountsAroundEveryEdge) {
  const Signals x = signals(3, 500, Distribution::gaussian);
  for (const int count : around({1, 8, 32, 256, 512, 2048, 4096, 16384})) {
    expect_oracle(x, {random_spikes(count, count < 40 ? 1 : 5, 500)}, {dense(5, 3), {1, 3}});
  }
  for (const int units : {31, 33, 255, 256, 257, 1025, 5000, 70000}) {
    expect_oracle(x, {random_spikes(3000, units, 500)}, {dense(units, 3), {0, 1}});
  }
}

TEST_P(TemplatesTest, HalfOfTheSpikesInOneUnitOverSeveralCalls) {
  std::vector<Spikes> batches;
  for (const int count : {700, 0, 1, 300}) {
    Spikes& spikes = batches.emplace_back(random_spikes(count, 20, 2000));
    for (std::int32_t& label : spikes.labels) label = random.chance(0.5) ? 7 : label;
  }
  expect_oracle(signals(12, 2000, Distribution::gaussian), batches, {dense(20, 12), {30, 90}});
}

TEST_P(TemplatesTest, SparseUnitsHoldOnlyTheirChannels) {
  const Signals x = signals(385, 200, Distribution::gaussian);
  Rows rows{{}, {384}, {9, 3, 3, 200}, dense(1, 385)[0], {}};
  for (int unit = 0; unit < 30; ++unit)
    rows.push_back(cast<int>(random.choices({0, 1, 2, 31, 32, 33, 383}, unit)));
  for (const Edges edges : {Edges::repeat, Edges::skip}) {
    expect_oracle(x, {random_spikes(200, 35, 200), random_spikes(50, 35, 200)},
                  {rows, {20, 45, edges}});
  }
  expect_oracle(x, {random_spikes(9, 2, 200)}, {Rows(2)});
}

TEST_P(TemplatesTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    expect_oracle(signals(6, 100, distribution), {random_spikes(20, 4, 100)}, {dense(4, 6)});
  }
}

TEST_P(TemplatesTest, LabelsAndSamplesAreNotTrusted) {
  const Spikes spikes{{5, 5, 5, 5, -1, 50, INT64_MIN, INT64_MAX, (std::int64_t{1} << 32) + 5, 20},
                      {-1, 2, INT32_MAX, INT32_MIN, 0, 0, 1, 1, 1, 1}};
  const Signals x = signals(3, 50, Distribution::gaussian);
  EXPECT_EQ(accumulate(x, {spikes}, {dense(2, 3)}).skips.spikes, 9);
  expect_oracle(x, {spikes}, {dense(2, 3)});
  expect_oracle(x, {spikes}, {Rows{}});
  expect_oracle(Signals(3, 0), {spikes}, {dense(2, 3)});
}

TEST_P(TemplatesTest, AListAddsItsEntriesAndACutListNothing) {
  const Signals x = signals(4, 100, Distribution::gaussian);
  const Hits hits{{10, 0, 1}, {50, 3, 1}, {99, 1, 1}};
  const auto state = on_target([&]<class T, class Space>(Context<Space>& context, T) {
    const Placed<T, Space> traces(context, x);
    const auto labels = upload(context, std::vector<std::int32_t>{1, 0, 1, 0, 0, 0});
    GuardedList<T, Space> cut(context, {hits, 4}, 3);
    GuardedList<T, Space> whole(context, {hits, 3}, 6);
    GuardedList<T, Space> empty(context, Listed{}, 6);
    Templates<Space> templates(context, 4, 2);
    for (auto* list : {&cut, &whole, &empty})
      templates.add(context, traces.view(), list->ref(), labels);
    return templates.state(context);
  });
  oracle::Templates expected{dense(2, 4)};
  expected.add(x, {10, 50, 99}, {1, 0, 1});
  expect_state(state, expected);
  EXPECT_EQ(state.skips.cut_lists, 1);
}

TEST_P(TemplatesTest, ARestoredStateCarriesOnExactlyAndAMergedOneWithinRounding) {
  const Signals x = signals(3, 400, Distribution::gaussian);
  const Spikes first = random_spikes(60, 2, 410);
  const Spikes second = random_spikes(45, 3, 410);
  const auto [restored, merged] = on_target([&]<class T, class Space>(Context<Space>& context, T) {
    const Placed<T, Space> traces(context, x);
    Templates<Space> early(context, 3, 4);
    Templates<Space> late(context, 3, 4);
    Templates<Space> continued(context, 3, 4);
    add(context, early, traces, first);
    continued.restore(context, early.state(context));
    add(context, continued, traces, second);
    add(context, late, traces, second);
    early.merge(context, late);
    return std::pair(continued.state(context), early.state(context));
  });
  oracle::Templates expected{dense(4, 3)};
  expected.add(x, first.samples, first.labels);
  expected.add(x, second.samples, second.labels);
  expect_state(restored, expected);
  EXPECT_EQ(merged.counts, expected.counts);
  EXPECT_EQ(merged.skips.spikes, expected.skipped);
  for (std::size_t i = 0; i < expected.means.size(); ++i) {
    ASSERT_NEAR(merged.means[i], expected.means[i], 1e-13);
    ASSERT_NEAR(merged.m2[i], expected.m2[i], 1e-13 * expected.m2[i]);
  }
}

TEST_P(TemplatesTest, UnitsCanBeAddedViewedAndReset) {
  const Signals x = Signals::of_channels({{1, 2, 3, 4}, {10, 20, 30, 40}});
  on_target([&]<class T, class Space>(Context<Space>& context, T) {
    const Placed<T, Space> traces(context, x);
    Templates<Space> templates(context, 2, 1, {.before = 1, .width = 2});
    const auto means = [&] { return download(context, templates.means()); };
    add(context, templates, traces, {{1, 1}, {0, 1}});
    templates.add_units(context, channel_rows({{1}}));
    templates.add_units(context, 1);
    add(context, templates, traces, {{2, 3}, {1, 2}});
    EXPECT_TRUE(same(means(), {1, 2, 10, 20, 20, 30, 3, 4, 30, 40}));

    const Traces<const double, Space> view = templates.mean(1);
    EXPECT_TRUE(view.channels == 1 && view.range() == SampleRange({-1, 1}) &&
                view.data == templates.means().data() + 4);

    templates.reset(context, 1);
    EXPECT_TRUE(same(means(), {1, 2, 10, 20, 0, 0, 3, 4, 30, 40}));
    EXPECT_TRUE(same(cast<double>(download(context, templates.counts())), {1, 0, 1}));
    templates.reset(context);
    EXPECT_TRUE(same(means(), std::vector<double>(10)));
    EXPECT_TRUE(templates.state(context).skips == Skips{});
  });
}

TEST(TemplatesArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  using Cpu = Templates<Host>;
  EXPECT_TRUE(refused([&] { return Cpu(cpu, 0, 1); }, {"0 channels"}));
  EXPECT_TRUE(refused([&] { return Cpu(cpu, 4, -1); }, {"units", "-1"}));
  EXPECT_TRUE(refused([&] { return Cpu(cpu, 4, 1, {.before = -1}); }, {"before", "-1"}));
  EXPECT_TRUE(refused([&] { return Cpu(cpu, 4, 1, {.width = 0}); }, {"width", "0"}));
  EXPECT_TRUE(refused([&] { return Cpu(cpu, 4, channel_rows({{4}})); }, {"channel 4"}));

  Cpu templates(cpu, 4, 2);
  const std::vector<float> values(40);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const std::vector<std::int64_t> samples(3);
  const std::vector<std::int32_t> labels(2);
  EXPECT_TRUE(refused([&] { templates.add(cpu, x, samples, labels); }, {"labels", "2", "3"}));
  EXPECT_TRUE(refused([&] { templates.add(cpu, x, List<float, Host>(cpu, 3), labels); },
                      {"labels", "2", "3"}));
  EXPECT_TRUE(refused([&] { templates.add(cpu, time_major<Host>(values.data(), 5, 8), {}, {}); },
                      {"traces", "5", "4"}));
  EXPECT_TRUE(refused([&] { templates.reset(cpu, 2); }, {"unit 2"}));
  EXPECT_TRUE(refused([&] { (void)templates.state(cpu).mean(-1); }, {"unit -1"}));
  EXPECT_TRUE(refused([&] { (void)templates.state(cpu).variance(0, -1); }, {"ddof"}));
  EXPECT_TRUE(refused([&] { templates.merge(cpu, Cpu(cpu, 4, 3)); }, {"3 units"}));
  EXPECT_TRUE(refused([&] { templates.restore(cpu, Cpu(cpu, 4, 2, {.width = 7}).state(cpu)); },
                      {"width 7"}));
}

}  // namespace
}  // namespace spikefront::test
