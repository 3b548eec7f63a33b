#pragma once

#include <functional>

#include "run/commands/findings.hpp"
#include "run/commands/merge/range_result.hpp"

namespace spikefront::run {

class PeakFiles;
class SortingFiles;

/// Joins the results of adjoining ranges. merge.cpp has what they all share, and the spikes of each
/// command have a file here.
class Merger {
 public:
  Merger(const std::vector<std::filesystem::path>& folders, const Observer& observer);

  Summary write(Output output);

 private:
  static constexpr std::int64_t spikes_in_block = 1 << 14;

  /// Checks that a spike comes in order, within what is `left` of its range.
  static void check_spike(const std::filesystem::path& file, SampleRange& left, std::int64_t sample,
                          bool has_known_owner);

  const io::Recording& recording() const { return notes_.recording; }
  /// One at a time, so that memory does not grow with their number.
  void for_each_result(const std::function<void(const RangeResult&)>& use) const;
  void report_progress(std::int64_t sample) const;
  void add_templates(UnitTemplates templates);
  /// Takes in all but the spikes.
  void gather();

  void copy_peaks(const RangeResult& result, Lengths lengths, PeakFiles& files) const;
  std::int64_t write_peaks(ResultFolder& folder);
  std::int64_t write_sorted(ResultFolder& folder);
  void copy_matches(const RangeResult& result, int units, SortingFiles& files) const;
  UnitSummaries write_matched(ResultFolder& folder);

  Stopwatch stopwatch_;
  const Observer& observer_;
  std::vector<RangeFolder> folders_;
  RangeResult typical_;
  SampleRange range_;
  RunRecord record_;
  MergeNotes notes_;
  std::vector<std::string> warnings_;
  Warner warn_;
  Context<Host> cpu_;
  UnitTemplates templates_;
  bool has_csv_ = false;
  double bytes_of_spikes_ = 0;
};

}  // namespace spikefront::run
