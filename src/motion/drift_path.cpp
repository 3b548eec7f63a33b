// Robust least squares over one window's matches.

#include "motion/drift_path.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <cmath>

#include "spikefront/detail/math.hpp"

namespace spikefront::detail {
namespace {

constexpr float least_spikes = 5;
constexpr double step_penalty = 0.01;
constexpr double agreement = 5;  // µm

bool is_near(const Link& link) { return link.later - link.earlier <= near_bins; }

/// The matches between bins with enough spikes, weighted by their squared correlation.
std::vector<Link> links_of(std::span<const Match> matches, std::span<const int> lags,
                           std::span<const float> spikes) {
  std::vector<Link> links;
  links.reserve(matches.size());
  for (int bin = 0; bin < std::ssize(spikes); ++bin) {
    for (std::size_t lag = 0; lag < lags.size() && lags[lag] <= bin; ++lag) {
      const auto [shift, correlation] = matches[bin * lags.size() + lag];
      if (std::min(spikes[bin], spikes[bin - lags[lag]]) >= least_spikes && correlation > 0.1) {
        links.push_back({bin - lags[lag], bin, shift, double{correlation} * correlation});
      }
    }
  }
  return links;
}

/// Drops the links that are far weaker than the best of either bin with one near in time.
void drop_weak(std::vector<Link>& links, int bins) {
  std::vector<double> best(bins);
  for (const Link& link : links) {
    if (!is_near(link)) continue;
    for (const int bin : {link.earlier, link.later}) best[bin] = std::max(best[bin], link.weight);
  }
  std::erase_if(links, [&](const Link& link) {
    return link.weight < 0.3 * std::max(best[link.earlier], best[link.later]);
  });
}

/// Stray peaks match any bin at some shift, but seldom at the small one by which tissue moves in a
/// few bins. So a bin is kept only if it matches three near ones that closely, which are kept too.
void drop_unsteady(std::vector<Link>& links, int bins) {
  std::vector<Link> close;
  std::ranges::copy_if(links, std::back_inserter(close), is_close);
  std::vector<int> partners;
  const auto is_unsteady = [&](const Link& link) {
    return std::min(partners[link.earlier], partners[link.later]) < least_partners;
  };
  constexpr int most_rounds = 16;
  for (int round = 0; round < most_rounds; ++round) {
    partners.assign(bins, 0);
    for (const Link& link : close) ++partners[link.earlier], ++partners[link.later];
    if (std::erase_if(close, is_unsteady) == 0) break;
  }
  std::erase_if(links, is_unsteady);
}

/// In an hour of stray peaks, four or five bins in a row are steady by chance.
void drop_brief(std::vector<Link>& links, int bins) {
  const std::vector<int> linked = linked_bins(links, bins);
  std::vector<bool> is_brief(bins);
  for (auto first = linked.begin(), last = first; first != linked.end(); first = last) {
    for (++last; last != linked.end() && *last - last[-1] <= near_bins;) ++last;
    if (last - first >= std::min(bins / 2, 7)) continue;
    for (; first != last; ++first) is_brief[*first] = true;
  }
  std::erase_if(links,
                [&](const Link& link) { return is_brief[link.earlier] || is_brief[link.later]; });
}

double residual(const Link& link, const Eigen::VectorXd& path) {
  return path[link.later] - path[link.earlier] - link.shift;
}

/// Weak links of no shift join the bins that have links, so that a silence gives no jump.
std::vector<Link> steps_between(const std::vector<Link>& links, int bins) {
  const std::vector<int> linked = linked_bins(links, bins);
  std::vector<Link> steps;
  for (std::size_t i = 1; i < linked.size(); ++i) {
    steps.push_back({linked[i - 1], linked[i], 0, step_penalty});
  }
  return steps;
}

/// Links count for less and less as they disagree with the path so far.
Eigen::VectorXd fit_path(std::vector<Link> links, int bins) {
  const Eigen::Index measured = std::ssize(links);
  std::ranges::copy(steps_between(links, bins), std::back_inserter(links));
  using Differences = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  Differences differences(std::ssize(links), bins);
  differences.reserve(2 * differences.rows());
  for (Eigen::Index row = 0; row < differences.rows(); ++row) {
    differences.startVec(row);
    differences.insertBack(row, links[row].earlier) = -1;
    differences.insertBack(row, links[row].later) = 1;
  }
  differences.finalize();

  // Links at all lags tie every bin closely to every other, so few iterations are needed.
  Eigen::LeastSquaresConjugateGradient<Differences> solver;
  solver.setTolerance(1e-5).setMaxIterations(200);
  Eigen::VectorXd shifts(differences.rows());
  Eigen::VectorXd path = Eigen::VectorXd::Zero(bins);
  for (const double tolerated : {infinity<double>, 20.0, 12.0, 8.0, 5.0, 3.0}) {
    for (Eigen::Index row = 0; row < differences.rows(); ++row) {
      const double excess = row < measured ? residual(links[row], path) / tolerated : 0;
      const double scale = std::sqrt(links[row].weight / (1 + excess * excess));
      differences.valuePtr()[2 * row] = -scale;
      differences.valuePtr()[2 * row + 1] = scale;
      shifts[row] = scale * links[row].shift;
    }
    path = solver.compute(differences).solveWithGuess(shifts, path).eval();
  }
  return path;
}

}  // namespace

bool is_close(const Link& link) {
  return is_near(link) && magnitude(link.shift) <= 10 + 5 * (link.later - link.earlier);
}

std::vector<int> linked_bins(const std::vector<Link>& links, int bins) {
  std::vector<bool> is_linked(bins);
  for (const Link& link : links) is_linked[link.earlier] = is_linked[link.later] = true;
  std::vector<int> linked;
  for (int bin = 0; bin < bins; ++bin) {
    if (is_linked[bin]) linked.push_back(bin);
  }
  return linked;
}

std::vector<Link> steady_links(std::span<const Match> matches, std::span<const int> lags,
                               std::span<const float> spikes) {
  const auto bins = static_cast<int>(spikes.size());
  std::vector<Link> links = links_of(matches, lags, spikes);
  drop_weak(links, bins);
  drop_unsteady(links, bins);
  drop_brief(links, bins);
  return links;
}

std::vector<double> solve_path(const std::vector<Link>& links, int bins) {
  if (links.empty()) return {};
  const Eigen::VectorXd path = fit_path(links, bins);

  // Spikes with no pattern give shifts at random, which no path can satisfy.
  std::vector<double> votes(bins);
  double total = 0;
  for (const Link& link : links) {
    const double vote = magnitude(residual(link, path)) <= agreement ? link.weight : -link.weight;
    votes[link.earlier] += vote;
    votes[link.later] += vote;
    total += vote;
  }
  if (total <= 0) return {};
  std::vector<double> result(bins);
  for (int bin = 0; bin < bins; ++bin)
    result[bin] = votes[bin] > 0 ? path[bin] : not_a_number<double>;
  return result;
}

}  // namespace spikefront::detail
