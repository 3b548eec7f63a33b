#include "probe/product.hpp"

#include <algorithm>
#include <utility>

#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>
#include <Eigen/SparseCore>

namespace spikefront::detail {
namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;

Sparse sparse_of(const ChannelWeights& matrix) {
  const ChannelRows& rows = matrix.rows();
  const std::vector<std::int64_t> inputs(rows.channels.begin(), rows.channels.end());
  return Eigen::Map<const Sparse>(matrix.outputs(), matrix.inputs(), std::ssize(inputs),
                                  rows.offsets.data(), inputs.data(), matrix.weights().data());
}

}  // namespace

double weight_in(const ChannelWeights& matrix, int output, int input) {
  const auto row = matrix.rows()[output];
  const auto place = std::ranges::lower_bound(row, input);
  if (place == row.end() || *place != input) return 0;
  return matrix.weights()[matrix.rows().offsets[output] + (place - row.begin())];
}

ChannelWeights product(const ChannelWeights& second, const ChannelWeights& first) {
  Sparse result = sparse_of(second) * sparse_of(first);
  result.makeCompressed();
  const auto* const offsets = result.outerIndexPtr();
  const auto* const inputs = result.innerIndexPtr();
  ChannelRows rows{{offsets, offsets + result.rows() + 1}, {inputs, inputs + result.nonZeros()}};
  return {
      std::move(rows), {result.valuePtr(), result.valuePtr() + result.nonZeros()}, first.inputs()};
}

std::vector<double> pseudo_inverse(const ChannelWeights& matrix) {
  const Sparse sparse = sparse_of(matrix);
  Eigen::MatrixXd normal = Sparse(sparse * Sparse(sparse.transpose())).toDense();
  normal.diagonal().array() += 1e-9 * normal.diagonal().mean() + 1e-300;
  const Eigen::MatrixXd transposed = normal.llt().solve(Eigen::MatrixXd(sparse.toDense()));
  return {transposed.data(), transposed.data() + transposed.size()};
}

}  // namespace spikefront::detail
