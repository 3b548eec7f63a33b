#pragma once

#include <span>
#include <vector>

#include "run/quality/unit_metrics.hpp"
#include "run/result/phy_units.hpp"
#include "run/result/run_record.hpp"
#include "run/result/template_features.hpp"

namespace spikefront::run {

/// Writes sorted spikes as they come, and at the end their units, as phy and Kilosort have them.
/// That takes nothing but the bank and what is written, so `merge` makes the same files again.
class SortingFiles {
 public:
  /// The folder and the bank must outlive it.
  SortingFiles(const ResultFolder& folder, const UnitBank& bank, SampleRange range,
               double sample_rate, double threshold);

  const FeatureChannels& feature_channels() const { return feature_channels_; }

  /// `features` is `[spikes, phy_components, slots]`.
  void append(std::span<const UnitSpike> spikes, std::span<const float> features);
  /// Writes all but `params.py`, and records the counts.
  UnitSummaries close(RunRecord& record, const Observer& observer);

 private:
  const ResultFolder& folder_;
  const UnitBank& bank_;
  FeatureChannels feature_channels_;
  TemplateFeatures template_features_;
  UnitTally tally_;
  io::NpyWriter times_;
  io::NpyWriter templates_;
  io::NpyWriter clusters_;
  io::NpyWriter amplitudes_;
  io::NpyWriter gains_;
  io::NpyWriter features_;
  io::NpyWriter products_;
};

}  // namespace spikefront::run
