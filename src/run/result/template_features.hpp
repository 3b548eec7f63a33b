#pragma once

#include <array>
#include <span>
#include <vector>

#include "run/result/phy_units.hpp"

namespace spikefront::run {

/// What phy's template features show: each spike's product with the templates that are most like
/// its own, as far as its features tell.
class TemplateFeatures {
 public:
  TemplateFeatures(const UnitBank& bank, const FeatureChannels& channels);

  int slots() const { return slots_; }
  /// `[template_rows(bank), slots()]`, the most alike first.
  const std::vector<std::int32_t>& similar_units() const { return similar_units_; }

  /// Appends `slots()` values to `products`.
  void project(int unit, std::span<const float> features, std::vector<float>& products) const;

 private:
  static constexpr int most_similar_units = 8;
  /// A value for each slot. Their sums go side by side, so that none waits for its own last term.
  using BySlot = std::array<float, most_similar_units>;

  int slots_;
  std::vector<std::int32_t> similar_units_;
  std::vector<BySlot> templates_;  ///< Those, for each unit and each of its features.
};

}  // namespace spikefront::run
