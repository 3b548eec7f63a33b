#include "spikefront/interop/eigen.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Matrix>
concept Viewable = requires(Matrix&& matrix) { as_traces(std::forward<Matrix>(matrix)); };
static_assert(Viewable<Eigen::MatrixXf&>);
static_assert(!Viewable<Eigen::MatrixXf>, "the view would outlive a temporary");

template <class Matrix>
void expect_view_of(Matrix&& matrix, Layout layout) {
  const auto traces = as_traces(matrix);
  EXPECT_TRUE(traces.layout == layout);
  ASSERT_TRUE(traces.channels == matrix.rows() && traces.samples == matrix.cols());
  const int channel = traces.channels - 1;
  const std::int64_t sample = traces.samples - 1;
  EXPECT_TRUE(traces.data == matrix.data());
  EXPECT_TRUE(&traces(channel, sample) == &matrix.coeffRef(channel, sample));
  EXPECT_TRUE(&as_matrix(traces).coeffRef(channel, sample) == &traces(channel, sample));
}

TEST(EigenInterop, MatricesMapsAndBlocksAreViewedWithoutACopy) {
  Eigen::MatrixXf columns(5, 9);
  RowMajor rows(5, 9);
  Eigen::ArrayXXd array(3, 4);
  expect_view_of(columns, Layout::time_major);
  expect_view_of(rows, Layout::channel_major);
  expect_view_of(array, Layout::time_major);
  expect_view_of(columns.transpose(), Layout::channel_major);
  expect_view_of(columns.block(1, 2, 3, 4), Layout::time_major);
  expect_view_of(rows.block(1, 2, 3, 4), Layout::channel_major);
  expect_view_of(rows.row(3), Layout::channel_major);
  expect_view_of(Eigen::Map<RowMajor>(rows.data(), 9, 5), Layout::channel_major);
}

TEST(EigenInterop, OperationsWorkOnAMatrixInPlace) {
  auto cpu = make_context<Host>();
  Eigen::MatrixXf x(3, 3);
  x << 1, 1, 1, 1, -8, 2, 4, 2, 3;
  const Eigen::Vector3f heights(5, 5, 5);
  subtract_reference(cpu, as_traces(x), as_traces(x));
  EXPECT_EQ(x(2, 0), 3);
  const auto peaks = find_peaks(cpu, as_traces(std::as_const(x)), as_span(heights));
  EXPECT_TRUE(same(hits_of(download(cpu, peaks)), {{1, 1, -9}}));
}

TEST(EigenInterop, StridesThatAViewCannotHaveAreRefused) {
  Eigen::MatrixXf matrix(4, 6);
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  Eigen::Map<Eigen::MatrixXf, 0, Strides> every_other(matrix.data(), 2, 6, Strides(4, 2));
  EXPECT_TRUE(refused([&] { as_traces(every_other); }, {"stride of 2"}));
  EXPECT_TRUE(refused([&] { as_span(matrix.row(0)); }, {"stride of 4"}));
}

}  // namespace
}  // namespace spikefront::test
