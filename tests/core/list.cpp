#include "spikefront/core/list.hpp"

#include <type_traits>

#include "spikefront/core/sign.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

// Views can be passed to a kernel, and never change their memory space or lose a `const`.
static_assert(std::is_trivially_copyable_v<Traces<float, Device>>);
static_assert(std::is_trivially_copyable_v<Span<float, Device>>);
static_assert(std::is_trivially_copyable_v<ListRef<float, Device>>);
static_assert(std::is_convertible_v<Traces<float, Device>, Traces<const float, Device>>);
static_assert(!std::is_convertible_v<Traces<const float, Host>, Traces<float, Host>>);
static_assert(!std::is_convertible_v<Traces<float, Host>, Traces<const float, Device>>);
static_assert(!std::is_convertible_v<std::vector<float>&, Span<const float, Device>>);
static_assert(!std::is_convertible_v<Buffer<float, Device>&, Span<const float, Host>>);
static_assert(!std::is_convertible_v<Span<float, Device>, Span<const float, Host>>);
static_assert(!ListIn<List<float, Host>, Device>);

Hits some_hits(int count) {
  Hits hits;
  for (int i = 0; i < count; ++i)
    hits.push_back({(std::int64_t{1} << 40) + i, i % 7, i % 2 == 0 ? 1.0 : -1.0});
  return hits;
}

template <class Value, class Space>
Listed copied(Context<Space>& context, const Listed& content, std::int64_t capacity, bool to_host) {
  GuardedList<Value, Space> input(context, content, std::ssize(content.hits) + 3);
  if (!to_host) {
    GuardedList<Value, Space> output(context, capacity);
    copy(context, input.ref(), output.ref());
    return output.read();
  }
  const List<Value, Host> pinned(context, capacity);
  copy(context, input.ref(), pinned);
  context.wait();
  auto cpu = make_context<Host>();
  return {hits_of(download_stored(cpu, pinned)), pinned.ref().counts->found};
}

using ListTest = TargetTest;
SPIKEFRONT_ON_EVERY_TARGET(ListTest);

TEST_P(ListTest, ANewListIsEmptyAndAnUploadedOneComesBack) {
  on_target([&]<class T, class Space>(Context<Space>& context, T) {
    EXPECT_TRUE(download(context, List<T, Space>(context, 10)).empty());
    for (const auto& entries :
         std::vector<std::vector<Entry<T>>>{{}, {{INT64_MAX, 65535, -1.5}, {-4, 0, 2}}}) {
      EXPECT_TRUE(download(context, upload(context, entries)) == entries);
    }
  });
}

TEST_P(ListTest, ACutListCannotBeDownloadedAsAWholeOne) {
  ListCounts reported;
  on_target([&]<class T, class Space>(Context<Space>& context, T) {
    GuardedList<T, Space> list(context, {some_hits(3), 8}, 3);
    EXPECT_TRUE(same(hits_of(download_stored(context, list.ref())), some_hits(3)));
    try {
      (void)download(context, list.ref());
    } catch (const ListOverflow& overflow) {
      reported = {overflow.found, overflow.stored};
    }
  });
  EXPECT_EQ(reported.found, 8);
  EXPECT_EQ(reported.stored, 3);
}

TEST_P(ListTest, CountsBeyondTheCapacityAreNotTrusted) {
  on_target([&]<class T, class Space>(Context<Space>& context, T) {
    GuardedList<T, Space> list(context, {some_hits(8), 8}, 8);
    GuardedList<T, Space> output(context, 8);
    ListRef<T, Space> shorter = list.ref();
    shorter.capacity = 3;
    EXPECT_THROW((void)download(context, shorter), ListOverflow);
    copy(context, shorter, output.ref());
    EXPECT_TRUE(same(output.read().hits, some_hits(3)));
  });
}

TEST_P(ListTest, ACopyKeepsWhatFitsAndWhatWasFound) {
  for (const int stored : {0, 1, 257, 5000}) {
    for (const int capacity : {0, 1, 256, 5000}) {
      const Listed content{some_hits(stored), stored + random.index(2)};
      const bool to_host = random.chance(0.5);
      on_target([&]<class T>(auto& context, T) {
        for (const Listed& result : {copied<T>(context, content, capacity, to_host),
                                     copied<Crossing>(context, content, capacity, !to_host)}) {
          EXPECT_TRUE(result.found == content.found);
          EXPECT_TRUE(same(result.hits, some_hits(std::min(stored, capacity))));
        }
      });
    }
  }
}

TEST_P(ListTest, TracesAreCopiedBetweenPitchesAndSpaces) {
  const Signals x = signals(5, 70, Distribution::gaussian);
  auto cpu = make_context<Host>();
  for (const Placement& placement : placements()) {
    const Signals actual = on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Host> start(cpu, x, {.layout = placement.layout, .row_gap = 2});
      const Placed<T, Space> middle(context, 5, 70, placement);
      const Placed<T, Host> end(cpu, 5, 70, {.layout = placement.layout});
      copy(context, start.view(), middle.view());
      copy(context, middle.view(), end.view());
      EXPECT_TRUE(same(middle.read(), x));
      return end.read();
    });
    EXPECT_TRUE(same(actual, x)) << placement;
  }
}

TEST(Views, ASliceKeepsItsSampleNumbers) {
  const std::vector<float> values{0, 1, 2, 3, 4, 5, 6, 7};
  const auto rows = channel_major<Host>(values.data(), 2, 4).starting_at(100).slice({102, 900});
  const auto frames = time_major<Host>(values.data(), 2, 4).starting_at(100).slice({-5, 103});
  EXPECT_EQ(rows.range(), SampleRange({102, 104}));
  EXPECT_EQ(rows(1, 102), 6);
  EXPECT_EQ(frames.range(), SampleRange({100, 103}));
  EXPECT_EQ(frames(1, 102), 5);
  EXPECT_EQ(frames.slice({500, 600}).samples, 0);
}

TEST(Views, BadSizesAreRefused) {
  auto cpu = make_context<Host>();
  Buffer<float, Host> buffer(cpu, 10);
  const auto span = buffer.span();
  EXPECT_TRUE(refused([&] { return Buffer<float, Host>(cpu, -1); }, {"-1"}));
  EXPECT_TRUE(refused([&] { return List<float, Host>(cpu, INT64_MAX); }, {"9223372036854775807"}));
  EXPECT_TRUE(
      refused([&] { copy(cpu, span.subspan(0, 3), span.subspan(5, 4)); }, {"output", "3", "4"}));
  EXPECT_TRUE(refused([&] { copy(cpu, span.subspan(0, 3), span.subspan(2, 3)); }, {"overlap"}));
}

}  // namespace
}  // namespace spikefront::test
