#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "cpu/denormals.hpp"
#include "fit/finite.hpp"
#include "fit/nearby.hpp"
#include "spikefront/detail/matrices.hpp"

#include "fit/private_eigen.hpp"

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

/// The rows that whiten some channels.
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
  std::vector<int> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::ranges::lexicographical_compare,
                    [&](int channel) { return rows[channel]; });
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    const Channels row = rows[*first];
    last = std::find_if(first, order.end(),
                        [&](int channel) { return !std::ranges::equal(rows[channel], row); });
    if (row.empty()) continue;
    const Whitener whitener(covariance_of(row, covariance, rows.size()));
    for (const int channel : std::span(first, last)) {
      Eigen::VectorXd::Map(&weights[rows.offsets[channel]], std::ssize(row)) =
          whitener.row(std::ranges::lower_bound(row, channel) - row.begin());
    }
  }
  return {std::move(rows), std::move(weights), static_cast<int>(sites.size())};
}

}  // namespace spikefront::detail
