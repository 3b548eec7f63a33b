#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spikefront/core/drift.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/lifetime.hpp"

namespace spikefront {
namespace detail {
struct CorrectionTables;
}  // namespace detail

/// What drift correction needs: the sites, how they move, and the weights for every displacement.
/// Making one takes time, but copies share the weights. The default is no correction.
class DriftCorrection {
 public:
  DriftCorrection() = default;

  /// Follows `motion`, whose times count from sample 0. A shank that has no estimate in it, or
  /// whose good sites all have one `y`, is copied. Any other may have up to 4,096 good sites.
  /// `joins` ascend. A step of the motion at one of those samples is taken there at once.
  DriftCorrection(std::vector<Site> sites, Motion motion, double sample_rate,
                  std::vector<std::int64_t> joins = {});

  /// For a displacement that is set as the stream runs. Until then every shank is at rest.
  explicit DriftCorrection(const std::vector<Site>& sites);

  bool empty() const { return channels() == 0; }
  int channels() const { return tables_ ? static_cast<int>(sites_.size()) : 0; }
  const std::vector<Site>& sites() const SPIKEFRONT_BORROWS { return sites_; }
  const Motion& motion() const SPIKEFRONT_BORROWS { return motion_; }
  double sample_rate() const { return sample_rate_; }  ///< 0 if it was given no motion.
  const std::vector<std::int64_t>& joins() const SPIKEFRONT_BORROWS { return joins_; }

  /// For the library's own use. Throws if it is `empty()`.
  const std::shared_ptr<const detail::CorrectionTables>& tables() const SPIKEFRONT_BORROWS;

  friend bool operator==(const DriftCorrection& a, const DriftCorrection& b) {
    return a.sites_ == b.sites_ && a.motion_ == b.motion_ && a.sample_rate_ == b.sample_rate_ &&
           a.joins_ == b.joins_;
  }

 private:
  std::vector<Site> sites_;
  Motion motion_;
  double sample_rate_ = 0;
  std::vector<std::int64_t> joins_;
  std::shared_ptr<const detail::CorrectionTables> tables_;
};

}  // namespace spikefront
