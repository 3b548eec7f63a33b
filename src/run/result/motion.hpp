#pragma once

// The drift of a run, and the folder that SpikeInterface's `Motion.load` reads.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "run/result/result_folder.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/drift.hpp"
#include "spikefront/positions.hpp"

namespace spikefront::run {

inline constexpr auto motion_files = std::to_array<std::string_view>(
    {"motion/spikeinterface_info.json", "motion/spatial_bins_um.npy",
     "motion/temporal_bins_s_seg0.npy", "motion/displacement_seg0.npy"});

/// Takes nothing of a spike that `peaks.npy` and `peak_locations.npy` lack, so those files give the
/// same drift again.
class MotionTracker {
 public:
  /// `sites` has one per channel, with a negative shank where there is no position.
  MotionTracker(std::vector<Site> sites, Locate method, SampleRange range, double sample_rate);

  void add(std::int64_t sample, int channel, float amplitude, float depth);
  Drift estimate(Context<Host>& context) const;

 private:
  std::vector<Site> sites_;
  double sample_rate_;
  std::string why_none_;  ///< If the sites or the method rule an estimate out.
  DriftEstimator estimator_;
};

/// Writes `motion_files`, for a drift that is not empty.
void write_motion(const ResultFolder& folder, const Drift& drift);

}  // namespace spikefront::run
