#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spikefront/core/site.hpp"

namespace spikefront::detail {

/// Estimates the voltage at any point from that at the good sites of one shank.
class Kriging {
 public:
  struct Term {
    std::int32_t site;
    double weight;
  };

  /// The sites ascend in `y`, and at least one is good.
  explicit Kriging(std::span<const Site> shank);

  double bottom() const { return good_.front().y; }
  double top() const { return good_.back().y; }

  /// In ascending order of sites, and never empty: a point that is off the shank is taken to the
  /// nearest that is on it.
  std::vector<Term> weights_at(Site point) const;

 private:
  /// The values of a row of the inverse that matter, which lie about its diagonal.
  struct InverseRow {
    std::size_t first;
    std::vector<double> values;
  };

  std::span<const Site> within(double y, double reach) const;
  Site onto_shank(Site point) const;

  std::vector<Site> good_;
  std::vector<std::int32_t> numbers_;  ///< Of the good sites, among all.
  std::vector<InverseRow> inverse_;
};

}  // namespace spikefront::detail
