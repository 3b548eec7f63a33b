#include "probe/template_mover.hpp"

#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "probe/nearby.hpp"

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

TemplateMover::TemplateMover(const std::vector<Site>& sites) : sites_(sites) {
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
    for (const UnitTemplate::Weights& weights : source.weights)
      field_.coefficients.insert(field_.coefficients.end(), weights.begin(), weights.end());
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
  for (const std::int32_t channel : shanks_.at(shank)) {
    const Site place = in_tissue(sites_[channel], bin);
    if (place.y < low.y - field_scale || place.y > high.y + field_scale) continue;
    std::array<double, template_rank> sums{};
    for (auto coefficient = field_.coefficients.begin(); const Site& source : field_.places) {
      const double likeness = field_likeness(place, source);
      for (double& sum : sums) sum += likeness * *coefficient++;
    }
    result.channels.push_back(channel);
    std::ranges::copy(sums, result.weights.emplace_back().begin());
  }
  float weakest = infinity<float>;
  for (const UnitTemplate& source : field_.sources) {
    for (const auto& weights : source.weights) weakest = std::min(weakest, energy_of(weights));
  }
  keep_strongest_channels(result, weakest);
  return result;
}

}  // namespace spikefront::detail
