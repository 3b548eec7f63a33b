#include "spikefront/convert.hpp"

#include <algorithm>

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

enum class Type { int16, float32, float64 };

struct ConvertCall {
  Type from;
  Type to;
  std::vector<std::int32_t> columns;
  std::vector<double> gains;
  std::vector<double> offsets;
  Placement input;
  Placement output;

  int channels(const Signals& x) const {
    return columns.empty() ? x.channels : static_cast<int>(columns.size());
  }
  Precision working() const { return {from != Type::float64 && to != Type::float64}; }
};

double stored_as(Type type, double value) {
  if (type != Type::int16) return Precision{type == Type::float32}(value);
  return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), -32768.0, 32767.0);
}

Signals expected_of(const Signals& x, const ConvertCall& call) {
  Signals result(call.channels(x), x.samples);
  for (int c = 0; c < result.channels; ++c) {
    const int column = call.columns.empty() ? c : call.columns[c];
    if (column < 0 || column >= x.channels) continue;
    const double gain = call.gains.empty() ? 1 : call.gains[c];
    const double offset = call.offsets.empty() ? 0 : call.offsets[c];
    for (std::int64_t t = 0; t < x.samples; ++t) {
      result(c, t) = stored_as(call.to, call.working().fma(x(column, t), gain, offset));
    }
  }
  return result;
}

template <class In, class Out, class Space>
Signals run(Context<Space>& context, const Signals& x, const ConvertCall& call) {
  using Working = std::common_type_t<In, Out, float>;
  const Placed<In, Space> input(context, x, call.input);
  const Placed<Out, Space> output(context, call.channels(x), x.samples, call.output);
  const auto columns = upload(context, call.columns);
  const auto gains = upload(context, cast<Working>(call.gains));
  const auto offsets = upload(context, cast<Working>(call.offsets));
  convert(context, input.view(), output.view().starting_at(call.input.first_sample),
          {columns, gains, offsets});
  return output.read();
}

template <class Body>
Signals with_type(Type type, Body body) {
  if (type == Type::int16) return body(std::int16_t{});
  return type == Type::float32 ? body(float{}) : body(double{});
}

class ConvertTest : public TargetTest {
 protected:
  static Type own_type() { return precision().single ? Type::float32 : Type::float64; }

  /// Between them, the two value types cover every pair.
  static std::vector<ConvertCall> type_pairs() {
    if (precision().single) {
      return {{Type::int16, Type::float32},
              {Type::float32, Type::int16},
              {Type::float32, Type::float32},
              {Type::int16, Type::int16}};
    }
    return {{Type::int16, Type::float64},
            {Type::float64, Type::int16},
            {Type::float64, Type::float64},
            {Type::float32, Type::float64},
            {Type::float64, Type::float32}};
  }

  Signals converted(const Signals& x, const ConvertCall& call) {
    return on_back_end([&](auto& context) {
      return with_type(call.from, [&]<class In>(In) {
        return with_type(call.to, [&]<class Out>(Out) { return run<In, Out>(context, x, call); });
      });
    });
  }

  void expect_rule(Signals x, const ConvertCall& call) {
    for (double& value : x.values) value = stored_as(call.from, value);
    EXPECT_TRUE(same(converted(x, call), expected_of(x, call)))
        << "type " << static_cast<int>(call.from) << " to " << static_cast<int>(call.to) << ", "
        << call.input << " to " << call.output;
  }

  ConvertCall with_random_options(ConvertCall call, const Signals& x) {
    if (random.chance(0.5)) {
      call.columns.resize(1 + random.index(std::min(x.channels + 3, max_channels)));
      for (std::int32_t& column : call.columns) column = random.index(x.channels);
    }
    if (random.chance(0.7))
      call.gains = random.choices({0.195, -2.34375, 1000, 0}, call.channels(x));
    if (random.chance(0.7)) call.offsets = random.choices({0.1, -32768, 0.5}, call.channels(x));
    call.input = placements()[random.index(std::ssize(placements()))];
    call.output = placements()[random.index(std::ssize(placements()))];
    return call;
  }
};
SPIKEFRONT_ON_EVERY_TARGET(ConvertTest);

TEST_P(ConvertTest, ToIntegersItRoundsToNearestAndSaturates) {
  const Signals x = Signals::of_channels(
      {{0.5, 1.5, 2.5, -0.5, -1.5, 0.75, -0.75, 32767.5, 40000, -32768.5, -3e9, inf, -inf, nan}});
  EXPECT_TRUE(same(converted(x, {own_type(), Type::int16}).values,
                   {0, 2, 2, 0, -2, 1, -1, 32767, 32767, -32768, -32768, 32767, -32768, 0}));
}

TEST_P(ConvertTest, FullScaleIntegersDoNotOverflow) {
  const Signals x = Signals::of_channels({{-32768, 32767}});
  EXPECT_TRUE(same(
      converted(x, {.from = Type::int16, .to = own_type(), .gains = {-2}, .offsets = {1}}).values,
      {65537, -65533}));
  EXPECT_TRUE(same(converted(x, {.from = Type::int16, .to = Type::int16, .gains = {-1}}).values,
                   {32767, -32767}));
}

TEST_P(ConvertTest, ColumnsAreNotTrusted) {
  const Signals x = Signals::of_one_sample({1, 2, 3});
  const ConvertCall call{.from = Type::int16,
                         .to = own_type(),
                         .columns = {2, -1, 3, INT32_MAX, INT32_MIN, 2},
                         .offsets = std::vector<double>(6, 10)};
  EXPECT_TRUE(same(converted(x, call).values, {13, 0, 0, 0, 0, 13}));
}

TEST_P(ConvertTest, BetweenEveryTwoPlacements) {
  const Signals x = signals(40, 136, Distribution::outliers);
  for (ConvertCall call : type_pairs()) {
    for (const Placement& input : placements()) {
      for (const Placement& output : placements()) {
        call.input = input;
        call.output = output;
        expect_rule(x, call);
      }
    }
  }
}

TEST_P(ConvertTest, ShapesAroundEveryEdgeWithEveryOption) {
  const auto expect = [&](int channels, int samples) {
    const Signals x = signals(channels, samples, Distribution::gaussian);
    for (const ConvertCall& call : type_pairs()) expect_rule(x, with_random_options(call, x));
  };
  for (const int channels : around({2, 5, 16, 32, 64, 96, 256, 384, 512, 1024}))
    expect(channels, 35);
  for (const int channels : {1536, 5000, max_channels}) expect(channels, 2);
  for (const int samples : around({1, 8, 32, 64, 256, 4096})) expect(7, samples);
}

TEST_P(ConvertTest, EveryDistribution) {
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    const Signals x = signals(20, 50, distribution);
    for (const ConvertCall& call : type_pairs()) expect_rule(x, with_random_options(call, x));
  }
}

TEST_P(ConvertTest, InPlace) {
  const Signals x = signals(33, 70, Distribution::gaussian);
  const ConvertCall call{
      .from = own_type(), .to = own_type(), .gains = random.choices({0.195, 3}, 33)};
  for (const Placement& placement : placements()) {
    const Signals actual = on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> traces(context, x, placement);
      const auto gains = upload(context, cast<T>(call.gains));
      convert(context, traces.view(), traces.view(), {.gains = gains});
      return traces.read();
    });
    EXPECT_TRUE(same(actual, expected_of(x, call))) << placement;
  }
}

TEST(ConvertArguments, BadOnesAreRefused) {
  auto cpu = make_context<Host>();
  std::vector<float> values(200);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[100], 4, 10);
  const std::vector<float> three(3);
  const std::vector<std::int32_t> columns{3, 2, 1, 0};

  EXPECT_TRUE(refused([&] { convert(cpu, x, y.slice({0, 9})); }, {"output", "10", "9"}));
  EXPECT_TRUE(
      refused([&] { convert(cpu, x, time_major<Host>(y.data, 3, 10)); }, {"4", "3", "columns"}));
  EXPECT_TRUE(
      refused([&] { convert(cpu, x, time_major<Host>(y.data, 3, 10), {.columns = columns}); },
              {"columns", "4", "3"}));
  EXPECT_TRUE(refused([&] { convert(cpu, x, y, {.gains = three}); }, {"gains", "3", "4"}));
  EXPECT_TRUE(refused([&] { convert(cpu, x, y, {.offsets = three}); }, {"offsets", "3", "4"}));
  EXPECT_TRUE(refused([&] { convert(cpu, x, x, {.columns = columns}); }, {"overlap"}));
  EXPECT_TRUE(refused([&] { convert(cpu, x, channel_major<Host>(x.data, 4, 10)); }, {"overlap"}));
}

}  // namespace
}  // namespace spikefront::test
