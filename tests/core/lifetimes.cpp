// Temporaries, and objects that were moved from. warnings.cxx has what only the compiler can catch.

#include <utility>

#include "spikefront/convert.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using Floats = std::vector<float>;

using Lifetimes = TargetTest;
SPIKEFRONT_ON_EVERY_BACK_END(Lifetimes);

TEST_P(Lifetimes, OptionsKeepATemporaryBuffer) {
  on_back_end([]<class Space>(Context<Space>& context) {
    ConvertOptions<float, Space> options;
    {
      const ConvertOptions<float, Space> first{.gains = upload(context, Floats{2, 3})};
      options = first;
    }
    auto values = upload(context, Floats{10, 100});  // Would take the place of freed gains.
    const auto x = time_major<Space>(values.data(), 2, 1);
    convert(context, x, x, options);
    EXPECT_EQ(download(context, values), (Floats{20, 300}));
  });
}

TEST(Temporaries, OptionsKeepATemporaryVectorButViewANamedOne) {
  Floats named{1, 2};
  const ConvertOptions<float, Host> options{.gains = Floats{2, 3}, .offsets = std::span(named)};
  const Floats other{7, 7};
  EXPECT_TRUE(std::ranges::equal(options.gains, Floats{2, 3}));
  EXPECT_EQ(options.offsets.data(), named.data());
  EXPECT_EQ((ConvertOptions<float, Host>{.gains = named}.gains.data()), named.data());
}

TemplateState<> state_of(std::vector<double> means) {
  return {0, 2, {{0, 1}, {0}}, {1}, std::move(means), {0, 0}, {.spikes = 1}};
}

TEST(Temporaries, TheMeanOfATemporaryStateIsACopy) {
  const auto mean = state_of({1, 2}).mean(0);
  const TemplateState<> other = state_of({7, 7});
  EXPECT_EQ((2 * mean).sum(), 6);
  EXPECT_EQ(other.mean(0).data(), other.means.data());
}

TEST(BlankState, StartsAMergeAndAddsNothingToOne) {
  TemplateState<> sum;
  for (const TemplateState<>& part : {state_of({1, 2}), TemplateState<>{}, state_of({3, 8})}) {
    sum.merge(part);
  }
  EXPECT_EQ(sum.counts, std::vector<std::int64_t>{2});
  EXPECT_EQ(sum.means, (std::vector<double>{2, 5}));
  EXPECT_EQ(sum.m2, (std::vector<double>{2, 18}));
  EXPECT_EQ(sum.skips.spikes, 2);
}

template <class T>
T& moved_from(T& object) {
  const T taker = std::move(object);
  return object;  // NOLINT(bugprone-use-after-move)
}

TEST_P(Lifetimes, WhatWasMovedFromThrows) {
  on_back_end([]<class Space>(Context<Space>& context) {
    const auto expect_refusal = [](int line, const std::function<void()>& call) {
      EXPECT_TRUE(refused(call, {"moved from"})) << "line " << line;
    };
    auto values = upload(context, Floats{1, 2});
    const auto x = time_major<Space>(values.data(), 2, 1);
    const List<float, Space> list(context, 1);
    const List<float, Space> output(context, 1);

    auto gone = make_context<Space>();
    moved_from(gone);
    expect_refusal(__LINE__, [&] { Buffer<float, Space>(gone, 1); });
    expect_refusal(__LINE__, [&] { subtract_reference(gone, x, x); });
    expect_refusal(__LINE__, [&] { (void)download(gone, values); });
    expect_refusal(__LINE__, [&] { gone.name(); });

    List<float, Space> taken(context, 1);
    expect_refusal(__LINE__, [&] { counts(context, moved_from(taken)); });
    Neighbours<Space> neighbours(context, channel_rows(line(2, 1)));
    expect_refusal(__LINE__, [&] { deduplicate(context, list, moved_from(neighbours), output); });
    Groups<Space> groups(context, {0, 0});
    expect_refusal(__LINE__,
                   [&] { subtract_reference(context, x, x, {.groups = &moved_from(groups)}); });

    Templates<Space> templates(context, 2, 1);
    moved_from(templates);
    expect_refusal(__LINE__, [&] { templates.add(context, x, Span<std::int64_t, Space>(), {}); });
    expect_refusal(__LINE__, [&] { (void)templates.state(context); });
    expect_refusal(__LINE__, [&] { templates.add_units(context, 1); });
    expect_refusal(__LINE__, [&] { templates.reset(context); });
    expect_refusal(__LINE__, [&] { templates.mean(0); });
  });
}

TEST(MovedFrom, RowsAreEmptyAndCanBeFilledAgain) {
  ChannelRows rows{{0, 1}, {5}};
  EXPECT_EQ(moved_from(rows).size(), 0);
  EXPECT_TRUE(refused([&] { rows[0]; }, {"row 0"}));
  rows.add_row({1, 2});
  EXPECT_TRUE((rows == ChannelRows{{0, 2}, {1, 2}}));
}

}  // namespace
}  // namespace spikefront::test
