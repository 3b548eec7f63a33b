#include "run/report/activity.hpp"

#include <numeric>

namespace spikefront::run {

Activity::Activity(const io::Recording& recording, SampleRange range)
    : sites_(recording),
      range_(range),
      bins_per_sample_(time_bins / static_cast<double>(std::max<std::int64_t>(range.size(), 1))),
      row_of_column_(recording.columns.size()),
      spikes_(recording.columns.size()) {
  constexpr double most_rows = 384;
  const double closest = (sites_.top - sites_.bottom) / most_rows;
  row_height_ = std::max(sites_.row_pitch, closest);

  std::vector<Sites::Site> upwards = sites_.all;
  std::ranges::sort(upwards, {}, &Sites::Site::y);
  for (const Sites::Site& site : upwards) {
    if (depths_.empty() || site.y - depths_.back() >= 0.999 * closest) depths_.push_back(site.y);
    row_of_column_[site.column] = static_cast<int>(depths_.size()) - 1;
  }
  cells_.resize(time_bins * depths_.size());
}

std::int64_t Activity::total() const { return std::reduce(spikes_.begin(), spikes_.end()); }

}  // namespace spikefront::run
