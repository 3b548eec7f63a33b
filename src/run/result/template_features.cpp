#include "run/result/template_features.hpp"

#include <algorithm>
#include <cmath>

namespace spikefront::run {
namespace {

/// `[phy_components, channels]`, of the template scaled to a norm of 1.
std::vector<float> as_features(const UnitTemplate& of, float norm,
                               std::span<const std::int32_t> channels) {
  std::vector<float> values(phy_components * channels.size());
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const auto slot = std::ranges::lower_bound(of.channels, channels[i]);
    if (slot == of.channels.end() || *slot != channels[i] || norm == 0) continue;
    for (std::size_t k = 0; k < phy_components; ++k)
      values[k * channels.size() + i] = of.weights[slot - of.channels.begin()][k] / norm;
  }
  return values;
}

}  // namespace

TemplateFeatures::TemplateFeatures(const UnitBank& bank, const FeatureChannels& channels)
    : slots_(
          static_cast<int>(std::clamp<std::int64_t>(template_rows(bank), 1, most_similar_units))) {
  std::vector<UnitTemplate> resting(template_rows(bank));
  std::ranges::transform(bank.units, resting.begin(), &SortedUnit::nearest_to_rest);
  std::vector<float> norms(resting.size());
  std::ranges::transform(resting, norms.begin(), [](const UnitTemplate& each) {
    return static_cast<float>(std::sqrt(product_of(each, each)));
  });
  std::vector<std::pair<double, int>> ranked(resting.size());
  for (std::size_t unit = 0; unit < resting.size(); ++unit) {
    for (int other = 0; other < std::ssize(resting); ++other) {
      const double product = product_of(resting[unit], resting[other]);
      ranked[other] = {product == 0 ? 0 : -product / norms[other], other};
    }
    std::ranges::partial_sort(ranked, ranked.begin() + slots_);
    const auto own = channels.nearest[unit < bank.units.size() ? channels.strongest[unit] : 0];
    const std::size_t start = templates_.size();
    templates_.resize(start + phy_components * own.size());
    for (int slot = 0; slot < slots_; ++slot) {
      const int other = similar_units_.emplace_back(ranked[slot].second);
      const std::vector<float> values = as_features(resting[other], norms[other], own);
      for (std::size_t i = 0; i < values.size(); ++i) templates_[start + i][slot] = values[i];
    }
  }
}

void TemplateFeatures::project(int unit, std::span<const float> features,
                               std::vector<float>& products) const {
  const BySlot* others = &templates_[unit * features.size()];
  BySlot sums{};
  for (const float feature : features) {
    std::ranges::transform(sums, *others++, sums.begin(),
                           [&](float sum, float other) { return sum + feature * other; });
  }
  products.insert(products.end(), sums.begin(), sums.begin() + slots_);
}

}  // namespace spikefront::run
