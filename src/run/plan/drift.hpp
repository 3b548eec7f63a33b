#pragma once

// Which shanks can have a drift, where it comes from, and the correction that follows.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "run/base/messages.hpp"
#include "spikefront/drift.hpp"
#include "spikefront/positions.hpp"
#include "spikefront/run/plan.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

/// A `DriftEstimator` for the shanks of a run whose sites are dense enough.
class MotionEstimator {
 public:
  /// `columns` has that of each channel.
  MotionEstimator(const io::Recording& recording, SampleRange range,
                  const std::vector<std::int32_t>& columns, std::optional<Locate> method);

  void add(std::int64_t sample, int channel, double depth, double amplitude) {
    if (const int shank = shanks_[channel]; shank >= 0)
      estimator_.add(static_cast<double>(sample) / sample_rate_, depth, amplitude, shank);
  }

  /// For every shank, and at least for one.
  Motion estimate(Context<Host>& cpu) const;

 private:
  double sample_rate_;
  std::vector<int> shanks_;  ///< Of each channel, or -1 if its shank can have no estimate.
  Motion without_estimates_;
  DriftEstimator estimator_;
};

/// Whether any shank has an estimate.
bool has_estimate(const Motion& motion);

/// Of each shank whose periods could not all be matched.
void warn_of_unmatched(const Motion& motion, const Warner& warn);

/// Whether some of these columns lie densely enough for a drift, and it is not corrected already.
bool is_correctable(const io::Recording& recording, const std::vector<std::int32_t>& columns);
/// With a drift for each shank of the columns, which has no estimate where the sites rule one out.
Motion on_dense_shanks(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                       const Motion& motion);
std::string digest_of(const Motion& motion);

/// Throws unless `option` can correct the drift of some of these columns.
void require_correctable(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                         detail::Option option);

/// From a folder of `detect`, its `motion/`, or one of SpikeInterface, with times from sample 0.
/// Sets the plan's `motion_files`.
Motion read_motion(Plan& plan, const std::filesystem::path& folder);

/// For channels at `columns`, of which those that are not among the `good` are never read. Throws
/// if no shank has an estimate, and warns of those that are left as they are.
DriftCorrection correction_for(const io::Recording& recording,
                               const std::vector<std::int32_t>& columns,
                               const std::vector<std::int32_t>& good, const Motion& motion,
                               detail::Option option, const Warner& warn);

/// Gives `processing`, whose other steps are settled and put out `columns`, the option `motion`.
void resolve_motion(Plan& plan, const ProcessingOptions& options,
                    const std::vector<std::int32_t>& columns, PreprocessOptions& processing,
                    const Warner& warn);

/// The shanks that the recording's neural columns with a position lie on, ascending.
std::vector<int> shanks_of(const io::Recording& recording);

/// The samples at which time jumps, so that the tissue may have moved by a step.
std::vector<std::int64_t> joins_of(const io::Recording& recording);

}  // namespace spikefront::run
