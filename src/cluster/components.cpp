#include "cluster/components.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace spikefront::cluster {
namespace {

using Eigen::Index;

constexpr Index kept_components = 10;
constexpr int iterations = 16;
/// Eigen cuts a longer sum to suit the processor's cache, which would change its last bits.
constexpr Index longest_sum = 128;

Eigen::MatrixXf scatter_of(const Points& centred) {
  Eigen::MatrixXf lower = Eigen::MatrixXf::Zero(centred.rows(), centred.rows());
  for (Index first = 0; first < centred.cols(); first += longest_sum) {
    lower.selfadjointView<Eigen::Lower>().rankUpdate(
        centred.middleCols(first, std::min(longest_sum, centred.cols() - first)));
  }
  return lower.selfadjointView<Eigen::Lower>();
}

/// An axis that the earlier ones span, within rounding, becomes 0.
void orthonormalise(Eigen::MatrixXf& axes) {
  for (Index axis = 0; axis < axes.cols(); ++axis) {
    const float length = axes.col(axis).norm();
    for (Index earlier = 0; earlier < axis; ++earlier)
      axes.col(axis) -= axes.col(earlier).dot(axes.col(axis)) * axes.col(earlier);
    const float left = axes.col(axis).norm();
    axes.col(axis) *= left > 1e-6F * length ? 1 / left : 0;
  }
}

/// By subspace iteration, from the coordinates that vary most. For a few axes of many it is far
/// less work than a whole eigendecomposition.
Eigen::MatrixXf leading_axes(const Eigen::MatrixXf& scatter) {
  std::vector<Index> order(scatter.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-scatter(i, i), i); });
  Eigen::MatrixXf axes = Eigen::MatrixXf::Zero(scatter.rows(), kept_components);
  for (Index axis = 0; axis < kept_components; ++axis) axes(order[axis], axis) = 1;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (auto axis : axes.colwise()) axis = scatter * axis;
    orthonormalise(axes);
  }
  return axes;
}

}  // namespace

Points principal_components(const Points& points) {
  Points centred = points.colwise() - points.rowwise().mean().eval();
  if (points.rows() <= kept_components) return centred;
  // At a scale of 1, no square overflows.
  const float size = centred.cwiseAbs().mean();
  return leading_axes(scatter_of(centred / (size > 0 ? size : 1))).transpose().lazyProduct(centred);
}

}  // namespace spikefront::cluster
