#include "probe/kriging.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "probe/nearby.hpp"
#include "spikefront/core/error.hpp"

namespace spikefront::detail {
namespace {

constexpr double kriging_scale = 20;  // µm
constexpr double nugget = 0.01;
constexpr double kriging_reach = 6 * kriging_scale;
constexpr double least_share = 0.002;  // Of a row's largest weight.
constexpr int most_kriged_sites = 4096;

double likeness(const Site& a, const Site& b) {
  const double squared = squared_distance(a, b);
  if (squared > kriging_reach * kriging_reach) return 0;
  return std::exp(-squared / (2 * kriging_scale * kriging_scale));
}

}  // namespace

Kriging::Kriging(std::span<const Site> shank) {
  for (int site = 0; site < std::ssize(shank); ++site) {
    if (!shank[site].good) continue;
    good_.push_back(shank[site]);
    numbers_.push_back(site);
  }
  const Eigen::Index count = std::ssize(good_);
  require(count <= most_kriged_sites,
          "shank {} has {} good sites, but drift is corrected on up to {}", shank.front().shank,
          count, most_kriged_sites);
  Eigen::MatrixXd covariance = nugget * Eigen::MatrixXd::Identity(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = 0; b < count; ++b) covariance(b, a) += likeness(good_[a], good_[b]);
  }
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(covariance);
  const Eigen::MatrixXd inverse = factors.solve(Eigen::MatrixXd::Identity(count, count));
  const auto matters = [](double value) { return std::abs(value) > 1e-7; };
  for (Eigen::Index site = 0; site < count; ++site) {
    const std::span row(inverse.col(site).data(), count);
    const auto first = std::ranges::find_if(row, matters);
    const auto last = std::find_if(row.rbegin(), row.rend(), matters).base();
    inverse_.push_back({static_cast<std::size_t>(first - row.begin()), {first, last}});
  }
}

std::span<const Site> Kriging::within(double y, double reach) const {
  return {std::ranges::lower_bound(good_, y - reach, {}, &Site::y),
          std::ranges::upper_bound(good_, y + reach, {}, &Site::y)};
}

Site Kriging::onto_shank(Site point) const {
  constexpr double farthest = 2 * kriging_scale;
  point.y = std::clamp(point.y, bottom(), top());
  const auto away = [&](const Site& site) { return squared_distance(site, point); };
  const auto is_near = [&](const Site& site) { return away(site) <= farthest * farthest; };
  return std::ranges::any_of(within(point.y, farthest), is_near)
             ? point
             : std::ranges::min(good_, {}, away);
}

std::vector<Kriging::Term> Kriging::weights_at(Site point) const {
  point = onto_shank(point);
  Eigen::ArrayXd weights = Eigen::ArrayXd::Zero(std::ssize(good_));
  for (const Site& site : within(point.y, kriging_reach)) {
    const double factor = likeness(site, point);
    if (factor == 0) continue;
    const auto& [first, values] = inverse_[&site - good_.data()];
    weights.segment(static_cast<Eigen::Index>(first), std::ssize(values)) +=
        factor * Eigen::Map<const Eigen::ArrayXd>(values.data(), std::ssize(values));
  }
  const double least = least_share * weights.abs().maxCoeff();
  std::vector<Term> terms;
  for (Eigen::Index site = 0; site < weights.size(); ++site) {
    if (std::abs(weights[site]) >= least) terms.push_back({numbers_[site], weights[site]});
  }
  return terms;
}

}  // namespace spikefront::detail
