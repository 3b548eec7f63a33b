#include "estimate/unit_smoothing.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "estimate/feature_basis.hpp"
#include "probe/template_mover.hpp"
#include "spikefront/parallel.hpp"

namespace spikefront::detail {
namespace {

/// A channel counts if its mean has so many times the energy that noise would leave in it.
constexpr double least_significance = 8;
// Penalties on the differences from bin to bin, each worth so many spikes.
constexpr double slope_penalty = 0.5;
constexpr double bend_penalty = 5;
constexpr double least_spikes_in_bin = 2;

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd differences(const MatrixXd& rows) {
  const Index count = std::max<Index>(rows.rows() - 1, 0);
  return rows.bottomRows(count) - rows.topRows(count);
}

/// Of means that ascend, and leave no bin between them untouched.
void add_smoothed(std::span<const BinMean> means, const MatrixXd& basis, double least_spikes,
                  std::vector<UnitTemplate>& templates) {
  const auto first_bin = static_cast<int>(std::floor(means.front().place));
  const Index bins = static_cast<Index>(std::ceil(means.back().place)) - first_bin + 1;
  std::map<std::int32_t, Index> slots;
  for (const BinMean& mean : means) {
    for (const std::int32_t channel : mean.channels) slots.try_emplace(channel, slots.size());
  }

  MatrixXd shares = MatrixXd::Zero(bins, std::ssize(means));
  Eigen::VectorXd spikes(std::ssize(means));
  MatrixXd features = MatrixXd::Zero(std::ssize(means), std::ssize(slots) * template_rank);
  for (Index i = 0; i < std::ssize(means); ++i) {
    const BinMean& mean = means[i];
    spikes[i] = mean.spikes;
    for (Index bin = 0; bin < bins; ++bin)
      shares(bin, i) =
          std::max(0.0, 1 - std::abs(mean.place - static_cast<double>(first_bin + bin)));
    const Eigen::Map<const Eigen::MatrixXf> waveforms(mean.waveforms.data(), basis.rows(),
                                                      std::ssize(mean.channels));
    const MatrixXd projected = waveforms.cast<double>().transpose().lazyProduct(basis);
    for (Index c = 0; c < projected.rows(); ++c)
      features.block<1, template_rank>(i, slots[mean.channels[c]] * template_rank) =
          projected.row(c);
  }

  const MatrixXd slopes = differences(MatrixXd::Identity(bins, bins));
  const MatrixXd bends = differences(slopes);
  const MatrixXd weighted = shares * spikes.asDiagonal();
  const MatrixXd normal = weighted.lazyProduct(shares.transpose()) +
                          slope_penalty * slopes.transpose().lazyProduct(slopes) +
                          bend_penalty * bends.transpose().lazyProduct(bends);
  const MatrixXd smoother = normal.llt().solve(weighted);
  const MatrixXd fitted = smoother.lazyProduct(features);
  const Eigen::VectorXd noise = smoother.cwiseAbs2().lazyProduct(spikes.cwiseInverse());
  for (Index bin = 0; bin < bins; ++bin) {
    if (weighted.row(bin).sum() < least_spikes) continue;
    UnitTemplate& waveform = templates.emplace_back();
    waveform.bin = first_bin + static_cast<int>(bin);
    for (const auto& [channel, slot] : slots) {
      waveform.channels.push_back(channel);
      UnitTemplate::Weights& weights = waveform.weights.emplace_back();
      for (int k = 0; k < template_rank; ++k)
        weights[k] = static_cast<float>(fitted(bin, slot * template_rank + k));
    }
    keep_strongest_channels(waveform, least_significance * template_rank * noise[bin]);
  }
}

/// Each channel's waveform counts by its size and not by its energy, so that small units have a
/// say.
void add_waveforms(const std::vector<BinMean>& means, int width, BasisFit& fit) {
  std::vector<double> row(width);
  double spikes = 0;
  for (const BinMean& mean : means) spikes += mean.spikes;
  for (const BinMean& mean : means) {
    for (std::size_t slot = 0; slot < mean.channels.size(); ++slot) {
      std::ranges::copy(mean.waveforms.subspan(slot * width, width), row.begin());
      const double energy = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
      if (!(energy * mean.spikes > 8 * width)) continue;
      const double factor = std::sqrt(mean.spikes / spikes / std::sqrt(energy));
      for (double& value : row) value *= factor;
      fit.add(row);
    }
  }
}

}  // namespace

std::vector<float> shared_basis(Context<Host>& context,
                                const std::vector<std::vector<BinMean>>& units, int width) {
  // A fixed number, so that the threads leave no trace in the sums.
  constexpr std::size_t most_parts = 32;
  BasisFit fit(width, template_rank);
  std::vector<BasisFit> parts(std::min(units.size(), most_parts), fit);
  for_each_task(context, std::ssize(parts), [&](std::size_t part) {
    for (std::size_t unit = part; unit < units.size(); unit += most_parts)
      add_waveforms(units[unit], width, parts[part]);
  });
  for (const BasisFit& part : parts) fit.merge(part);
  const std::vector<double> basis = fit.basis();
  return {basis.begin(), basis.end()};
}

std::vector<UnitTemplate> smoothed_templates(const std::vector<BinMean>& means,
                                             const std::vector<float>& basis) {
  const MatrixXd columns = Eigen::Map<const Eigen::MatrixXf>(
                               basis.data(), std::ssize(basis) / template_rank, template_rank)
                               .cast<double>();
  // A mean gives at least half of its spikes to one bin.
  const double least_spikes =
      std::min(least_spikes_in_bin, std::ranges::max(means, {}, &BinMean::spikes).spikes / 2);
  const auto are_apart = [](const BinMean& a, const BinMean& b) {
    return std::floor(b.place) > std::ceil(a.place);
  };
  std::vector<UnitTemplate> templates;
  for (auto first = means.begin(); first != means.end();) {
    auto last = std::adjacent_find(first, means.end(), are_apart);
    if (last != means.end()) ++last;
    add_smoothed({first, last}, columns, least_spikes, templates);
    first = last;
  }
  return templates;
}

}  // namespace spikefront::detail
