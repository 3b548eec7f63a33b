#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "run/base/run_record.hpp"
#include "run/engine/describer.hpp"
#include "run/result/motion.hpp"
#include "run/result/result_folder.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::run {

inline constexpr std::string_view locations_name = "peak_locations.npy";
inline constexpr std::string_view waveforms_name = "waveforms.npy";
inline constexpr std::string_view features_name = "features.npy";
inline constexpr std::string_view basis_name = "feature_basis.npy";

inline io::NpyType location_type() { return {{"x", "<f4"}, {"y", "<f4"}, {"z", "<f4"}}; }

/// The files that `DescriptionFiles` may write. `motion_files` are left out if there is no drift.
std::vector<std::string_view> description_files(bool locations, bool waveforms, bool features);

/// Writes the descriptions of a run's spikes as they come, and at the end their drift.
class DescriptionFiles {
 public:
  /// For the spikes in `range`. The folder must outlive it.
  DescriptionFiles(const ResultFolder& folder, const DescriptionPlan& plan, SampleRange range);

  /// Takes the next peaks with their descriptions. Returns their locations, if those are wanted,
  /// which are valid until the next call. Waits.
  template <class Space>
  std::span<const Location<float>> append(Context<Space>& context,
                                          const std::vector<Peak<float>>& peaks,
                                          const Descriptions<Space>& descriptions);

  /// Closes the files, and writes `motion_files` unless the drift that it returns is empty.
  Drift close(Context<Host>& cpu);

 private:
  const ResultFolder& folder_;
  std::optional<io::NpyWriter> locations_;
  std::optional<io::NpyWriter> waveforms_;
  std::optional<io::NpyWriter> features_;
  std::optional<MotionTracker> motion_;
  std::vector<Location<float>> latest_locations_;
  std::vector<float> latest_values_;
};

/// Records whether there is an estimate, or else why not, in the caller's words.
void settle_drift(Drift& drift, ResultFolder& folder, RunRecord& record, const Observer& observer);

}  // namespace spikefront::run
