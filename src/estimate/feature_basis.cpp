#include "estimate/feature_basis.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <numbers>

#include "spikefront/core/error.hpp"

namespace spikefront::detail {
namespace {

constexpr int widest = 1024;

/// Fills the columns from `known` on with the slowest cosines, less what the others hold of them.
void complete_with_cosines(Eigen::Ref<Eigen::MatrixXd> basis, Eigen::Index known) {
  const auto width = static_cast<double>(basis.rows());
  for (int cycles = 0; known < basis.cols(); ++cycles) {
    Eigen::VectorXd cosine(basis.rows());
    for (int k = 0; k < basis.rows(); ++k) {
      cosine[k] = std::cos(std::numbers::pi * cycles * (k + 0.5) / width);
    }
    cosine.normalize();
    for (Eigen::Index other = 0; other < known; ++other) {
      cosine -= cosine.dot(basis.col(other)) * basis.col(other);
    }
    // The cosines span everything, so enough of them have this much left.
    if (cosine.squaredNorm() > 0.5 / width) basis.col(known++) = cosine.normalized();
  }
}

}  // namespace

BasisFit::BasisFit(std::int64_t width, int components) : width_(width), components_(components) {
  require(width >= 1 && width <= widest,
          "a basis is fitted to waveforms of 1 to {} samples, but these have {}", widest, width);
  require(components >= 1 && components <= width,
          "a basis for waveforms of {0} samples has 1 to {0} components, not {1}", width,
          components);
  products_.resize(width * width);
}

void BasisFit::add(std::span<const double> waveform) {
  const Eigen::Map<const Eigen::VectorXd> values(waveform.data(), width_);
  Eigen::Map<Eigen::MatrixXd> products(products_.data(), width_, width_);
  products.selfadjointView<Eigen::Lower>().rankUpdate(values);
  ++spikes_;
}

void BasisFit::merge(const BasisFit& other) {
  for (std::size_t i = 0; i < products_.size(); ++i) products_[i] += other.products_[i];
  spikes_ += other.spikes_;
}

std::vector<double> BasisFit::basis() const {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(products_.data(), width_, width_));
  if (solver.info() != Eigen::Success) throw Error("the spikes are too large to fit a basis to");

  Eigen::MatrixXd basis = solver.eigenvectors().rightCols(components_).rowwise().reverse();
  // A direction with no more than rounding in it is arbitrary.
  const Eigen::ArrayXd powers = solver.eigenvalues().tail(components_);
  complete_with_cosines(basis, (powers > 1e-13 * powers.maxCoeff()).count());
  for (auto component : basis.colwise()) {
    Eigen::Index largest = 0;
    component.cwiseAbs().maxCoeff(&largest);
    if (component[largest] < 0) component = -component;
  }
  return {basis.data(), basis.data() + basis.size()};
}

}  // namespace spikefront::detail
