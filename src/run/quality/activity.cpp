#include "run/quality/activity.hpp"

#include <numbers>

#include <cmath>

namespace spikefront::run {

Activity::Activity(const io::Recording& recording, SampleRange range)
    : sites_(recording),
      range_(range),
      depth_of_column_(recording.columns.size()),
      spikes_(recording.columns.size()) {
  for (const Sites::Site& site : sites_.all) depth_of_column_[site.column] = site.y;
}

void Activity::keep(std::int64_t sample, int column, double amplitude, double depth) {
  constexpr std::size_t most_dots = 1 << 16;
  if (dots_.size() == most_dots) {
    for (std::size_t i = 0; i < most_dots / 2; ++i) dots_[i] = dots_[2 * i];
    dots_.resize(most_dots / 2);
    stride_ *= 2;
  }
  if (sites_.on_probe && std::isfinite(depth)) {
    is_located_ = true;
  } else {
    // Spread evenly over the threshold of its row, so that the dots do not hide each other.
    const double spread = std::fmod(static_cast<double>(total_) * std::numbers::phi, 1) - 0.5;
    depth = depth_of_column_[column] + 0.6 * spread * sites_.row_pitch;
  }
  const double time =
      static_cast<double>(sample - range_.start) / static_cast<double>(range_.size());
  dots_.push_back({static_cast<float>(time), static_cast<float>(depth),
                   static_cast<float>(std::abs(amplitude)), column});
}

}  // namespace spikefront::run
