#include "run/commands/sorted_spikes.hpp"

#include <fmt/format.h>

#include <numeric>

#include "run/base/text.hpp"

namespace spikefront::run {

std::int64_t count_spikes(const TemplateState<double>& state, std::int64_t blanked,
                          const Warner& warn) {
  if (blanked > 0) {
    warn(fmt::format("the sorting has {} in blanked stretches, where a waveform counts as zeros",
                     counted(blanked, "spike")));
  }
  if (state.skips.spikes > 0) {
    warn(fmt::format("skipped {} too near an end of the recording",
                     counted(state.skips.spikes, "spike")));
  }
  const std::int64_t added = std::reduce(state.counts.begin(), state.counts.end());
  if (added == 0) warn("no spikes of the sorting lie in the range, so every template is zero");
  return added;
}

SortedActivity::SortedActivity(const io::Recording& recording, SampleRange range,
                               const UnitTemplates& templates)
    : counts_(templates.state.counts), activity_(recording, range) {
  for (int unit = 0; unit < templates.state.units(); ++unit) {
    extremes_.push_back(extreme_of(templates, unit));
  }
}

}  // namespace spikefront::run
