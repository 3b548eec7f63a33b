// Ranges over host memory, and copies between all that holds values.

#include <algorithm>
#include <array>
#include <ranges>

#include "spikefront/core/list.hpp"
#include "spikefront/interop/eigen.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using Floats = std::vector<float>;
using Entries = std::vector<Entry<float>>;

static_assert(std::ranges::contiguous_range<Span<float, Host>> &&
              std::ranges::view<Span<float, Host>> &&
              std::ranges::contiguous_range<const Buffer<float, Host>>);
static_assert(std::ranges::random_access_range<List<float, Host>> &&
              std::ranges::sized_range<List<float, Host>> &&
              std::ranges::borrowed_range<ListRef<float, Host>>);
static_assert(!std::ranges::range<Span<float, Device>> &&
              !std::ranges::range<Buffer<float, Device>> &&
              !std::ranges::range<List<float, Device>>);

template <class Input, class Output>
concept HostCopies =
    requires(Context<Host>& cpu, Input& input, Output& output) { copy(cpu, input, output); };
static_assert(HostCopies<const Floats, Buffer<float, Host>>);
static_assert(!HostCopies<Floats, const Floats> && !HostCopies<Floats, std::vector<double>> &&
              !HostCopies<Floats, Buffer<float, Device>>);

static_assert(SampleRange{}.size() == INT64_MAX && SampleRange{.start = -1}.size() == INT64_MAX &&
              SampleRange{.stop = 0}.size() == INT64_MAX &&
              SampleRange{.start = 1}.size() == INT64_MAX - 1 &&
              SampleRange{.stop = -2}.size() == INT64_MAX - 1 && SampleRange{-3, 4}.size() == 7);

TEST(HostRanges, BuffersAndSpansAreReadAndWritten) {
  auto cpu = make_context<Host>();
  auto buffer = upload(cpu, Floats{4, 3, 2, 1});
  std::ranges::sort(buffer.span().subspan(1, 3));
  for (float& value : buffer) value *= 2;
  EXPECT_TRUE(std::ranges::equal(std::as_const(buffer), Floats{8, 2, 4, 6}));
}

TEST(HostRanges, AListGivesItsEntriesUnlessItIsCut) {
  auto cpu = make_context<Host>();
  const Entries entries{{1, 0, -1}, {5, 2, -7}, {9, 1, -3}};
  const List<float, Host> roomy(cpu, 10);
  EXPECT_TRUE(std::ranges::empty(roomy));
  copy(cpu, upload(cpu, entries), roomy);
  EXPECT_TRUE(Entries(roomy.begin(), roomy.end()) == entries);
  EXPECT_EQ(std::ranges::min(roomy, {}, &Entry<float>::value).sample, 5);
  EXPECT_EQ((*std::ranges::lower_bound(roomy.ref(), 6, {}, &Entry<float>::sample)).channel, 1);

  const List<float, Host> cut(cpu, 2);
  copy(cpu, roomy, cut);
  EXPECT_THROW((void)cut.begin(), ListOverflow);
}

TEST(HostRanges, AnEigenBlockIsASpanOnlyIfItsValuesAdjoin) {
  using View = Span<const float, Host>;
  Eigen::VectorXf vector = Eigen::VectorXf::LinSpaced(4, 0, 3);
  EXPECT_TRUE(std::ranges::equal(as_span(vector.segment(1, 2)), Floats{1, 2}));
  EXPECT_TRUE(std::ranges::equal(as_span(std::as_const(vector).tail<1>()), Floats{3}));
  Eigen::MatrixXf matrix(4, 6);
  EXPECT_EQ(View(matrix.middleCols(1, 2)).size(), 8);
  EXPECT_TRUE(refused([&] { return View(matrix.row(1)); }, {"stride"}));
  EXPECT_TRUE(refused([&] { return View(matrix.topRows(2)); }, {"stride"}));
}

using Copies = TargetTest;
SPIKEFRONT_ON_EVERY_BACK_END(Copies);

TEST_P(Copies, TakeBuffersVectorsTracesAndMatrices) {
  on_back_end([]<class Space>(Context<Space>& context) {
    const Floats values{1, 2, 3, 4, 5, 6};
    Buffer<float, Space> first(context, 6);
    Buffer<float, Space> second(context, 6);
    copy(context, values, first);
    copy(context, first, second);
    EXPECT_EQ(download(context, second), values);

    const auto pitched = time_major<Space>(second.data(), 2, 2, 3);
    EXPECT_EQ(download(context, pitched), (Floats{1, 2, 4, 5}));
    Eigen::MatrixXf matrix = Eigen::MatrixXf::Zero(3, 2);
    copy(context, pitched, matrix.bottomRows(2));
    EXPECT_EQ(download(context, matrix), (Floats{0, 1, 2, 0, 4, 5}));
    copy(context, std::array<float, 4>{9, 8, 7, 6}, pitched);
    EXPECT_EQ(download(context, second), (Floats{9, 8, 3, 7, 6, 6}));

    Eigen::VectorXf vector(6);
    copy(context, matrix, first);
    copy(context, first, vector);
    EXPECT_EQ(download(context, vector.tail(3)), (Floats{0, 4, 5}));
  });
}

TEST_P(Copies, RefuseAnotherSizeShapeOrLayout) {
  on_back_end([]<class Space>(Context<Space>& context) {
    Buffer<float, Space> buffer(context, 6);
    const auto traces = channel_major<Space>(buffer.data(), 2, 3);
    Floats few(5);
    Eigen::MatrixXf time_major(2, 3);
    Eigen::MatrixXf turned(3, 2);
    EXPECT_TRUE(refused([&] { copy(context, buffer, few); }, {"5 values", "needs 6"}));
    EXPECT_TRUE(refused([&] { copy(context, few, traces); }, {"5 values", "needs 6"}));
    EXPECT_TRUE(refused([&] { copy(context, traces, time_major); }, {"layouts"}));
    EXPECT_TRUE(refused([&] { copy(context, traces, turned); }, {"3 and 2"}));
  });
}

}  // namespace
}  // namespace spikefront::test
