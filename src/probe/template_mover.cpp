#include "probe/template_mover.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "probe/nearby.hpp"
#include "probe/product.hpp"

namespace spikefront::detail {
namespace {

constexpr double farthest_off_shank = 40;  // µm
constexpr std::size_t most_sources = 5;
constexpr double field_scale = 25;  // µm
constexpr double field_nugget = 0.01;

Site in_tissue(Site site, int bin) {
  site.y -= bin * displacement_bin;
  return site;
}

/// Matérn's kernel of order 5/2. A waveform has a sharper peak in space than a Gaussian allows.
double field_likeness(const Site& a, const Site& b) {
  const double scaled = std::sqrt(5 * squared_distance(a, b)) / field_scale;
  return (1 + scaled + scaled * scaled / 3) * std::exp(-scaled);
}

Eigen::MatrixXd whitening_among(const ChannelWeights& whitening,
                                const std::vector<std::int32_t>& channels) {
  const Eigen::Index count = std::ssize(channels);
  if (whitening.empty()) return Eigen::MatrixXd::Identity(count, count);
  Eigen::MatrixXd matrix(count, count);
  for (Eigen::Index i = 0; i < count * count; ++i)
    matrix(i) = weight_in(whitening, channels[i % count], channels[i / count]);
  return matrix;
}

/// `[template_rank, channels]`
Eigen::MatrixXd unwhitened(const UnitTemplate& waveform, const ChannelWeights& whitening) {
  const Eigen::MatrixXd forwards = whitening_among(whitening, waveform.channels);
  Eigen::MatrixXd whitened(forwards.rows(), template_rank);
  for (Eigen::Index i = 0; i < whitened.size(); ++i)
    whitened(i) = waveform.weights[i % whitened.rows()][i / whitened.rows()];
  Eigen::MatrixXd normal = forwards.transpose().lazyProduct(forwards);
  normal.diagonal().array() += 1e-6 * normal.diagonal().mean() + 1e-300;
  const Eigen::MatrixXd projected = forwards.transpose().lazyProduct(whitened);
  return Eigen::MatrixXd(normal.llt().solve(projected)).transpose();
}

}  // namespace

void keep_strongest_channels(UnitTemplate& waveform, double least_energy) {
  std::vector<std::pair<float, int>> ranked;
  for (int slot = 0; slot < std::ssize(waveform.channels); ++slot) {
    const float energy = energy_of(waveform.weights[slot]);
    if (energy > least_energy) ranked.emplace_back(-energy, slot);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min<std::size_t>(ranked.size(), max_template_channels));
  std::ranges::sort(ranked, {}, [&](const auto& each) { return waveform.channels[each.second]; });
  UnitTemplate kept{waveform.bin};
  for (const auto& [order, slot] : ranked) {
    kept.channels.push_back(waveform.channels[slot]);
    kept.weights.push_back(waveform.weights[slot]);
  }
  waveform = std::move(kept);
}

TemplateMover::TemplateMover(const UnitBank& bank)
    : sites_(bank.sites), whitening_(bank.preprocess.matrix) {
  const std::vector<Site>& sites = bank.sites;
  for (int channel = 0; channel < std::ssize(sites); ++channel)
    shanks_[sites[channel].shank].push_back(channel);
  for (auto& [shank, channels] : shanks_)
    std::ranges::sort(channels, {},
                      [&](int channel) { return std::pair(sites[channel].y, channel); });
}

std::pair<int, int> TemplateMover::bins_on_shank(const SortedUnit& unit) const {
  const std::vector<std::int32_t>& channels = shanks_.at(sites_[unit.channel].shank);
  const auto bin_at = [&](int channel, double beyond) {
    return static_cast<int>(
        std::lround((sites_[channel].y + beyond - unit.depth) / displacement_bin));
  };
  return {std::min(bin_at(channels.front(), -farthest_off_shank), unit.templates.front().bin) - 1,
          std::max(bin_at(channels.back(), farthest_off_shank), unit.templates.back().bin) + 1};
}

UnitTemplate TemplateMover::template_at(const SortedUnit& unit, int bin) {
  const auto distance = [&](const UnitTemplate& each) { return std::abs(each.bin - bin); };
  std::span<const UnitTemplate> sources = unit.templates;
  while (sources.size() > most_sources) {
    sources = distance(sources.front()) > distance(sources.back())
                  ? sources.subspan(1)
                  : sources.first(sources.size() - 1);
  }
  if (const auto own = std::ranges::find(sources, bin, &UnitTemplate::bin); own != sources.end())
    return *own;
  const auto [lowest, highest] = bins_on_shank(unit);
  if (bin <= lowest || bin >= highest) return {bin};
  if (sources.data() != field_.sources.data()) fit_field(sources);
  return sample_field(sites_[unit.channel].shank, bin);
}

void TemplateMover::fit_field(std::span<const UnitTemplate> sources) {
  field_ = {sources};
  for (const UnitTemplate& source : sources) {
    for (const std::int32_t channel : source.channels)
      field_.places.push_back(in_tissue(sites_[channel], source.bin));
    if (source.channels.empty()) continue;
    const Eigen::MatrixXd values = unwhitened(source, whitening_);
    field_.coefficients.insert(field_.coefficients.end(), values.data(),
                               values.data() + values.size());
  }
  const Eigen::Index count = std::ssize(field_.places);
  Eigen::MatrixXd covariance = field_nugget * Eigen::MatrixXd::Identity(count, count);
  for (Eigen::Index a = 0; a < count; ++a) {
    for (Eigen::Index b = a; b < count; ++b)
      covariance(b, a) += field_likeness(field_.places[a], field_.places[b]);
  }
  Eigen::Map<Eigen::MatrixXd> values(field_.coefficients.data(), template_rank, count);
  values = covariance.llt().solve(Eigen::MatrixXd(values.transpose())).transpose().eval();
}

UnitTemplate TemplateMover::sample_field(int shank, int bin) const {
  UnitTemplate result{bin};
  if (field_.places.empty()) return result;
  const auto [low, high] = std::ranges::minmax(field_.places, {}, &Site::y);
  std::ranges::copy_if(shanks_.at(shank), std::back_inserter(result.channels), [&](int channel) {
    const double y = in_tissue(sites_[channel], bin).y;
    return y >= low.y - field_scale && y <= high.y + field_scale;
  });
  Eigen::MatrixXd likeness(field_.places.size(), result.channels.size());
  for (Eigen::Index i = 0; i < likeness.size(); ++i) {
    likeness(i) = field_likeness(field_.places[i % likeness.rows()],
                                 in_tissue(sites_[result.channels[i / likeness.rows()]], bin));
  }
  const Eigen::MatrixXd values =
      Eigen::Map<const Eigen::MatrixXd>(field_.coefficients.data(), template_rank, likeness.rows())
          .lazyProduct(likeness);
  const Eigen::MatrixXd whitened =
      values.lazyProduct(whitening_among(whitening_, result.channels).transpose());
  for (const auto channel : whitened.colwise())
    std::ranges::copy_n(channel.data(), template_rank, result.weights.emplace_back().begin());
  float weakest = infinity<float>;
  for (const UnitTemplate& source : field_.sources) {
    for (const auto& weights : source.weights) weakest = std::min(weakest, energy_of(weights));
  }
  keep_strongest_channels(result, weakest);
  return result;
}

}  // namespace spikefront::detail
