#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "probe/nearby.hpp"
#include "spikefront/detail/matrices.hpp"
#include "support/denormals.hpp"
#include "support/finite.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Eigenvalues>

namespace spikefront::detail {
namespace {

using Channels = std::span<const std::int32_t>;

/// The share of the mean variance that is added to every direction, and that one needs to be kept.
constexpr double least_variance = 1e-6;

Eigen::MatrixXd covariance_of(Channels channels, const double* covariance, std::int64_t size) {
  Eigen::MatrixXd part(channels.size(), channels.size());
  for (Eigen::Index j = 0; j < part.cols(); ++j) {
    for (Eigen::Index i = j; i < part.rows(); ++i) {
      const double value = covariance[channels[j] * size + channels[i]];
      require(is_finite(value) && (i != j || value >= 0),
              "the covariance of channels {} and {} is {}", channels[j], channels[i], value);
      part(i, j) = part(j, i) = value;
    }
  }
  return part;
}

/// The whole matrix that whitens some channels.
class Whitener {
 public:
  explicit Whitener(const Eigen::MatrixXd& covariance) : solver_(covariance) {
    const double least = least_variance * covariance.diagonal().mean();
    gains_ = solver_.eigenvalues().unaryExpr(
        [=](double variance) { return variance > least ? 1 / std::sqrt(variance + least) : 0; });
  }

  Eigen::VectorXd row(Eigen::Index place) const {
    const Eigen::MatrixXd& directions = solver_.eigenvectors();
    return directions * gains_.cwiseProduct(directions.row(place).transpose());
  }

 private:
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver_;
  Eigen::VectorXd gains_;
};

/// Finds one row of a `Whitener` in a fraction of its time, with no eigenvectors.
///
/// `x^-1/2` is the integral of `(2 / pi) / (x + t^2)` over positive `t`. For a matrix, that is a
/// weighted sum of solutions to shifted systems, which are cheap once it is tridiagonal.
class RowWhitener {
 public:
  /// For up to `channels` channels. The sum is within 10^-10 of the integral.
  explicit RowWhitener(int channels) {
    // The trapezoid rule in `log(t)`, with steps that grow quickly beyond the eigenvalues.
    constexpr double step = 0.3;
    constexpr double tail = 3.3;
    const double low = std::log(least_variance) / 2 - 2;
    const double high = std::log(channels) / 2 + 2;
    const auto nodes = static_cast<int>((high - low + 2 * tail) / step) + 1;
    const Eigen::ArrayXd v = step * Eigen::ArrayXd::LinSpaced(nodes, 0, nodes - 1) + low - tail;
    const Eigen::ArrayXd t = (v + (v - high).exp() - (low - v).exp()).exp();
    weights_ = 2 / std::numbers::pi * step * t * (1 + (v - high).exp() + (low - v).exp());
    shifts_ = t.square() + least_variance;
  }

  /// Gives nothing if a direction has to be dropped.
  std::optional<Eigen::VectorXd> row(Eigen::MatrixXd covariance, Eigen::Index place) const {
    const Eigen::Index size = covariance.rows();
    const double mean = covariance.diagonal().mean();
    // Making it tridiagonal leaves the first channel alone.
    covariance.row(0).swap(covariance.row(place));
    covariance.col(0).swap(covariance.col(place));
    const Eigen::Tridiagonalization<Eigen::MatrixXd> reduced(covariance / mean);
    const Eigen::VectorXd diagonal = reduced.diagonal();
    Eigen::VectorXd below = Eigen::VectorXd::Zero(size);
    below.head(size - 1) = reduced.subDiagonal();

    // Eliminates from the last row up. Pivots stay positive only below the least eigenvalue.
    Eigen::ArrayXXd inverse_pivots = Eigen::ArrayXXd::Zero(shifts_.size(), size + 1);
    double lowered_pivot = 1;
    for (Eigen::Index i = size - 1; i >= 0; --i) {
      const double coupling = below[i] * below[i];
      lowered_pivot = diagonal[i] - least_variance - coupling / lowered_pivot;
      if (!(lowered_pivot > 0)) return std::nullopt;
      inverse_pivots.col(i) =
          (diagonal[i] + shifts_ - coupling * inverse_pivots.col(i + 1)).inverse();
    }
    Eigen::VectorXd row(size);
    Eigen::ArrayXd terms = weights_ / std::sqrt(mean);
    for (Eigen::Index i = 0; i < size; ++i) {
      terms *= inverse_pivots.col(i);
      row[i] = terms.sum();
      terms *= -below[i];
    }
    row.applyOnTheLeft(reduced.matrixQ());
    std::swap(row[0], row[place]);
    return row;
  }

 private:
  Eigen::ArrayXd shifts_;
  Eigen::ArrayXd weights_;
};

}  // namespace

ChannelRows whitening_channels(const std::vector<Site>& sites, const WhiteningOptions& options) {
  require(options.nearest >= 1, "nearest is {}, but must be 1 or more", options.nearest);
  require(options.radius >= 0, "radius is {}, but must be 0 or more", options.radius);
  const Nearby nearby(sites);
  const Nearby::Limits limits = options.radius > 0 ? Nearby::Limits{.within = options.radius}
                                                   : Nearby::Limits{.count = options.nearest};
  ChannelRows rows;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    std::vector<std::int32_t> row;
    if (sites[channel].good) {
      row = nearby.channels(channel, limits);
      // Only lower channels at the very same place can have crowded it out.
      if (!std::ranges::binary_search(row, channel)) row.back() = channel;
    }
    rows.add_row(row);
  }
  return rows;
}

ChannelWeights whitening_weights(const double* covariance, const std::vector<Site>& sites,
                                 const WhiteningOptions& options) {
  const KeepDenormals exact;
  ChannelRows rows = whitening_channels(sites, options);
  std::vector<double> weights(rows.channels.size());

  // Channels with the same row, as on a whole shank, share the work.
  constexpr int most_single_rows = 4;
  const RowWhitener single(std::max(rows.longest_row(), 1));
  std::vector<int> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::ranges::lexicographical_compare,
                    [&](int channel) { return rows[channel]; });
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    const Channels row = rows[*first];
    last = std::find_if(first, order.end(),
                        [&](int channel) { return !std::ranges::equal(rows[channel], row); });
    if (row.empty()) continue;
    const Eigen::MatrixXd part = covariance_of(row, covariance, rows.size());
    std::optional<Whitener> whole;
    if (last - first > most_single_rows) whole.emplace(part);
    for (const int channel : std::span(first, last)) {
      const Eigen::Index place = std::ranges::lower_bound(row, channel) - row.begin();
      const auto quick = whole ? std::nullopt : single.row(part, place);
      if (!quick && !whole) whole.emplace(part);
      Eigen::VectorXd::Map(&weights[rows.offsets[channel]], std::ssize(row)) =
          quick ? *quick : whole->row(place);
    }
  }
  return {std::move(rows), std::move(weights), static_cast<int>(sites.size())};
}

}  // namespace spikefront::detail
