#pragma once

// What `templates` tells of the spikes that it has averaged.

#include <cstdint>
#include <vector>

#include "run/base/messages.hpp"
#include "run/report/report.hpp"

namespace spikefront::run {

/// Warns of spikes that were blanked or skipped, and returns the number that were added.
std::int64_t count_spikes(const TemplateState<double>& state, std::int64_t blanked,
                          const Warner& warn);

/// A sorting does not say where a spike was or how large, so each takes that from its template.
class SortedActivity {
 public:
  /// The templates must outlive it.
  SortedActivity(const io::Recording& recording, SampleRange range, const UnitTemplates& templates);

  /// In time order.
  void add(std::int64_t sample, std::int64_t unit) {
    if (counts_.at(unit) > 0)
      activity_.add(sample, extremes_[unit].column, extremes_[unit].amplitude);
  }

  const Activity& activity() const { return activity_; }

 private:
  const std::vector<std::int64_t>& counts_;
  std::vector<Extreme> extremes_;
  Activity activity_;
};

}  // namespace spikefront::run
