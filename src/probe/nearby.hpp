#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/core/space.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

inline double squared_distance(const Site& a, const Site& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

/// Finds the good channels near a site, on its shank.
class Nearby {
 public:
  /// The nearest `count` of those with `beyond < distance <= within`. The lower channel wins a tie.
  struct Limits {
    double beyond = -1;
    double within = infinity<double>;
    int count = max_channels;
  };

  /// Checks the sites, which must outlive this.
  explicit Nearby(const std::vector<Site>& sites);

  double distance(int channel, int other) const;
  /// In ascending order.
  std::vector<std::int32_t> channels(const Site& centre, const Limits& limits) const;
  std::vector<std::int32_t> channels(int centre, const Limits& limits) const {
    return channels(sites_[centre], limits);
  }

 private:
  const std::vector<Site>& sites_;
  double Site::* longest_side_ = &Site::y;
  std::vector<std::int32_t> sorted_;  ///< The good channels, by shank and along the longest side.
};

}  // namespace spikefront::detail
