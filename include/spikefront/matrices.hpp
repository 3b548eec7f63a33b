#pragma once

// Matrices for `ChannelMatrix`. They are square, and compose by multiplying: `second * first`. None
// crosses shanks or reads a bad channel.

#include <cstdint>
#include <vector>

#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/eigen.hpp"
#include "spikefront/detail/matrices.hpp"

// The warnings that eigen.hpp explains.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20011, 20012, 20013, 20014, 20015
#endif

#include <Eigen/SparseCore>

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

namespace spikefront {
namespace detail {

inline Eigen::SparseMatrix<double, Eigen::RowMajor> as_sparse(const ChannelWeights& matrix) {
  const ChannelRows& rows = matrix.rows();
  Eigen::SparseMatrix<double, Eigen::RowMajor> sparse(matrix.outputs(), matrix.inputs());
  sparse.reserve(std::ssize(rows.channels));
  for (int row = 0; row < rows.size(); ++row) {
    sparse.startVec(row);
    for (std::int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      sparse.insertBack(row, rows.channels[entry]) = matrix.weights()[entry];
    }
  }
  sparse.finalize();
  return sparse;
}

}  // namespace detail

/// For each good channel, those that it is whitened against. A `Covariance` that is made with these
/// rows works out only what `whitening_matrix` reads.
[[nodiscard]] inline ChannelRows whitening_channels(const std::vector<Site>& sites,
                                                    const WhiteningOptions& options = {}) {
  return detail::whitening_channels(sites, options);
}

/// Makes nearby channels uncorrelated, with a variance of 1.
///
/// A good channel has its own row of `E * (L + e)^-1/2 * E'`, from the eigenvectors `E` and values
/// `L` of the covariance of its `whitening_channels`, with `e = 10^-6 * mean(L)`. A direction whose
/// variance is no more than `e`, as after a mean reference, is dropped. A bad channel gives zeros.
/// Refuses a NaN or an infinity among the entries that it reads, which are in the lower triangle.
[[nodiscard]] inline Eigen::SparseMatrix<double, Eigen::RowMajor> whitening_matrix(
    const Eigen::MatrixXd& covariance, const std::vector<Site>& sites,
    const WhiteningOptions& options = {}) {
  detail::require(covariance.rows() == std::ssize(sites) && covariance.cols() == std::ssize(sites),
                  "covariance is {} by {}, but there are {} sites", covariance.rows(),
                  covariance.cols(), sites.size());
  return detail::as_sparse(detail::whitening_weights(covariance.data(), sites, options));
}

/// Copies the good channels, and fills each bad one in from them.
///
/// The weights are `exp(-(distance / 20 µm)^1.3)`, without those under 0.005, and scaled to sum
/// to 1. That reaches 72 µm, and a bad channel with no good one so near gives zeros.
[[nodiscard]] inline Eigen::SparseMatrix<double, Eigen::RowMajor> interpolation_matrix(
    const std::vector<Site>& sites) {
  return detail::as_sparse(detail::interpolation_weights(sites));
}

/// Sums the channels within 75 µm, with the weights `exp(-distance / 25 µm)`. A bad channel gives
/// zeros.
[[nodiscard]] inline Eigen::SparseMatrix<double, Eigen::RowMajor> smoothing_matrix(
    const std::vector<Site>& sites) {
  return detail::as_sparse(detail::smoothing_weights(sites));
}

}  // namespace spikefront
