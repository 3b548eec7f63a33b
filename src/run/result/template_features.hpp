#pragma once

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
  int slots_;
  std::vector<std::int32_t> similar_units_;
  std::vector<float> templates_;  ///< For each of those, in the form of that unit's features.
};

}  // namespace spikefront::run
