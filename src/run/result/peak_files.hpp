#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "run/plan/drift.hpp"
#include "run/quality/activity.hpp"
#include "run/result/run_record.hpp"
#include "run/result/table_file.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/positions.hpp"

namespace spikefront::run {

/// A row of `peaks.npy`.
struct PeakRow {
  std::int64_t sample;
  std::int64_t column;
  double amplitude;
  std::int64_t segment = 0;

  auto values() const { return std::tuple(sample, column, amplitude, segment); }
};

/// For some peaks, their rows of each array that `is_per_peak`, by its name.
using PerPeakRows = std::map<std::string_view, std::span<const std::byte>>;

/// Writes peaks as they come, with every array that the folder wants for each, and at the end their
/// drift. That takes nothing but what is written, so `merge` finds the same drift again.
class PeakFiles {
 public:
  /// `columns` has that of each channel. The folder and the recording must outlive it.
  PeakFiles(ResultFolder& folder, const io::Recording& recording, SampleRange range,
            std::vector<std::int32_t> columns, const Lengths& lengths,
            std::optional<Locate> locate);

  void append(const std::vector<Peak<float>>& peaks, const PerPeakRows& rows);
  /// Records the number of peaks, and writes their motion on the `clock` of an `Input`. Returns it
  /// as it counts from sample 0.
  Motion close(Context<Host>& cpu, RunRecord& record, const std::vector<double>& clock,
               const Warner& warn);

  const Activity& activity() const { return activity_; }

 private:
  ResultFolder& folder_;
  std::vector<std::int32_t> columns_;
  const io::Recording& recording_;
  TableFile<PeakRow> peaks_;
  std::map<std::string_view, io::NpyWriter> per_peak_;
  MotionEstimator motion_;
  Activity activity_;
};

inline void warn_if_no_peaks(std::int64_t count, const Warner& warn) {
  if (count == 0)
    warn(fmt::format("no spikes were found: check {} and {}", "threshold"_option,
                     "polarity"_option));
}

}  // namespace spikefront::run
