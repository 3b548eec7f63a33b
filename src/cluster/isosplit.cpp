// ISO-SPLIT starts from far too many clusters. It projects the nearest pair onto a line, and joins
// them if their density there has one peak, or else deals their points anew about its valley.

#include "cluster/isosplit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>
#include <utility>

#include "cluster/isocut.hpp"

namespace spikefront::cluster {
namespace {

constexpr int most_parcels = 60;
constexpr std::ptrdiff_t least_cluster = 10;
constexpr int most_passes = 3;

struct Parcel {
  Members members;
  Eigen::VectorXf centre;
  float scatter = 0;  ///< The sum of the squared distances from the centre.

  Parcel(const Points& points, Members own)
      : members(std::move(own)), centre(Eigen::VectorXf::Zero(points.rows())) {
    for (const int i : members) centre += points.col(i);
    centre /= static_cast<float>(std::max<std::size_t>(members.size(), 1));
    for (const int i : members) scatter += (points.col(i) - centre).squaredNorm();
  }
};

/// Those that lie under `cut` along `direction`, and the rest.
std::pair<Parcel, Parcel> divided(const Points& points, const Members& members,
                                  const Eigen::VectorXf& direction, double cut) {
  Members below;
  Members above;
  for (const int i : members) (points.col(i).dot(direction) < cut ? below : above).push_back(i);
  return {{points, std::move(below)}, {points, std::move(above)}};
}

/// By 2-means, from a cut through its centre across the way to its farthest point.
std::pair<Parcel, Parcel> halves_of(const Points& points, const Parcel& parcel) {
  const int farthest = std::ranges::max(
      parcel.members, {}, [&](int i) { return (points.col(i) - parcel.centre).squaredNorm(); });
  Eigen::VectorXf direction = points.col(farthest) - parcel.centre;
  auto halves = divided(points, parcel.members, direction, direction.dot(parcel.centre));
  for (int step = 0; step < 3; ++step) {
    const auto& [first, second] = halves;
    direction = second.centre - first.centre;
    halves =
        divided(points, parcel.members, direction, direction.dot(first.centre + second.centre) / 2);
  }
  return halves;
}

std::vector<Parcel> parcels_of(const Points& points) {
  Members all(points.cols());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Parcel> parcels{{points, std::move(all)}};
  const auto need = [](const Parcel& parcel) {
    return std::ssize(parcel.members) >= 2 * least_cluster ? parcel.scatter : 0;
  };
  while (std::ssize(parcels) < most_parcels) {
    Parcel& widest = *std::ranges::max_element(parcels, {}, need);
    if (need(widest) == 0) break;
    auto [first, second] = halves_of(points, widest);
    if (first.members.empty() || second.members.empty()) {
      widest.scatter = 0;
      continue;
    }
    widest = std::move(first);
    parcels.push_back(std::move(second));
  }
  return parcels;
}

/// Returns whether it has joined them, in `first`.
bool compare(const Points& points, Parcel& first, Parcel& second) {
  Members both;
  std::ranges::merge(first.members, second.members, std::back_inserter(both));
  if (std::min(std::ssize(first.members), std::ssize(second.members)) >= least_cluster) {
    const Eigen::VectorXf direction =
        discriminant(points(Eigen::all, first.members), points(Eigen::all, second.members));
    std::vector<double> places;
    for (const int i : both) places.push_back(points.col(i).dot(direction));
    std::ranges::sort(places);
    if (const std::optional<double> cut = isocut(places)) {
      auto dealt = divided(points, both, direction, *cut);
      if (!dealt.first.members.empty() && !dealt.second.members.empty()) {
        std::tie(first, second) = std::move(dealt);
        return false;
      }
    }
  }
  first = {points, std::move(both)};
  second.members.clear();
  return true;
}

/// Compares every pair, the nearest first, and a joined cluster anew. Returns whether it joined
/// any.
bool compare_all(const Points& points, std::vector<Parcel>& parcels) {
  constexpr float compared = std::numeric_limits<float>::max();
  const Eigen::Index count = std::ssize(parcels);
  Eigen::MatrixXf apart = Eigen::MatrixXf::Constant(count, count, compared);
  const auto measure_from = [&](Eigen::Index one, bool anew) {
    for (Eigen::Index other = 0; other < count; ++other) {
      if (other == one || (!anew && apart(one, other) == compared)) continue;
      const bool is_gone = parcels[one].members.empty() || parcels[other].members.empty();
      apart(one, other) = apart(other, one) =
          is_gone ? compared : (parcels[one].centre - parcels[other].centre).squaredNorm();
    }
  };
  for (Eigen::Index one = 0; one < count; ++one) measure_from(one, true);
  for (Eigen::Index a = 0, b = 0; apart.minCoeff(&a, &b) < compared;) {
    apart(a, b) = apart(b, a) = compared;
    const bool is_joined = compare(points, parcels[a], parcels[b]);
    measure_from(a, is_joined);
    measure_from(b, false);
  }
  return std::erase_if(parcels, [](const Parcel& parcel) { return parcel.members.empty(); }) > 0;
}

}  // namespace

Eigen::VectorXf discriminant(const Points& first, const Points& second) {
  Eigen::MatrixXd spread = Eigen::MatrixXd::Zero(first.rows(), first.rows());
  const auto add = [&](const Points& points) {
    const Eigen::MatrixXd own = points.cast<double>();
    Eigen::VectorXd centre = own.rowwise().mean();
    const Eigen::MatrixXd centred = own.colwise() - centre;
    spread += centred.lazyProduct(centred.transpose()) / static_cast<double>(points.cols());
    return centre;
  };
  const Eigen::VectorXd from = add(first);
  const Eigen::VectorXd step = add(second) - from;
  spread.diagonal().array() += 1e-6 * (spread.trace() + step.squaredNorm()) + 1e-300;
  const Eigen::VectorXd direction = spread.llt().solve(step);
  return (direction / std::max(direction.norm(), 1e-300)).cast<float>();
}

std::vector<Members> unimodal_parts(const Points& points) {
  if (points.cols() == 0) return {};
  std::vector<Parcel> parcels = parcels_of(points);
  // Dealing points anew changes clusters that have been compared already.
  for (int pass = 0; pass < most_passes && compare_all(points, parcels);) ++pass;
  std::vector<Members> parts(parcels.size());
  std::ranges::transform(parcels, parts.begin(), &Parcel::members);
  std::ranges::sort(parts);
  return parts;
}

}  // namespace spikefront::cluster
