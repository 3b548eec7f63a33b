#include "motion/drift_image.hpp"

#include <algorithm>
#include <cmath>

#include "support/team.hpp"

namespace spikefront::detail {
namespace {

/// The rows keep to the depths, but for gaps too long to be within a probe. There, two empty strips
/// keep the sides out of each other's reach.
std::vector<int> lay_out(const Strips& strips) {
  int spare_strips = 64;
  std::vector<int> starts{strip_rows};
  for (auto strip = strips.begin(), next = std::next(strip); next != strips.end(); strip = next++) {
    int gap = next->first - strip->first - 1;
    if (gap > spare_strips) {
      gap = std::min(gap, 2);
    } else {
      spare_strips -= gap;
    }
    starts.push_back(starts.back() + (gap + 1) * strip_rows);
  }
  return starts;
}

/// Each row becomes the mean of those within `reach`.
void blur(std::vector<float>& rows, int reach, std::vector<double>& sums) {
  const auto size = static_cast<int>(rows.size());
  sums.assign(size + 1, 0);
  for (int row = 0; row < size; ++row) sums[row + 1] = sums[row] + rows[row];
  for (int row = 0; row < size; ++row) {
    const double sum = sums[std::min(row + reach + 1, size)] - sums[std::max(row - reach, 0)];
    rows[row] = static_cast<float>(sum * (1.0 / (2 * reach + 1)));
  }
}

}  // namespace

/// The logarithm keeps a few large units from deciding alone, and taking off the blur leaves the
/// fine pattern.
DriftImage::DriftImage(Context<Host>& context, const Strips& strips, int bins,
                       double usual_amplitude, int blur_reach)
    : bins_(bins),
      starts_(lay_out(strips)),
      pitch_(starts_.back() + 2 * strip_rows),
      values_(std::int64_t{bins_} * pitch_) {
  for (const auto& [number, strip] : strips) strips_.push_back({number, &strip});
  const std::int64_t pitch = pitch_;
  const double scale = 20 / usual_amplitude;
  Team(context, bins_, 100 * pitch).share([&](std::int64_t first, std::int64_t last, int) {
    std::vector<float> rows;
    std::vector<double> sums;
    for (std::int64_t bin = first; bin < last; ++bin) {
      rows.assign(pitch, 0);
      auto start = starts_.begin();
      for (const auto& [number, strip] : strips) {
        std::copy_n(&strip.amplitudes[bin * strip_rows], strip_rows, &rows[*start++]);
      }
      const std::span<float> result(&values_[bin * pitch], pitch);
      for (std::int64_t row = 2; row < pitch - 2; ++row) {
        const double smooth = 0.4 * rows[row] + 0.245 * (double{rows[row - 1]} + rows[row + 1]) +
                              0.055 * (double{rows[row - 2]} + rows[row + 2]);
        if (smooth > 0) result[row] = static_cast<float>(std::log(1 + scale * smooth));
      }
      rows.assign(result.begin(), result.end());
      blur(rows, blur_reach, sums);
      blur(rows, blur_reach, sums);
      for (std::int64_t row = 0; row < pitch; ++row) result[row] -= rows[row];
    }
  });
}

double DriftImage::depth_of(int row) const {
  const auto strip =
      std::max<std::int64_t>(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1, 0);
  return strips_[strip].number * strip_height + (row - starts_[strip]) * raster_step;
}

std::vector<Match> DriftImage::matches(Context<Host>& context,
                                       std::span<const std::vector<WindowPart>> windows,
                                       std::span<const int> lags) const {
  std::vector<Match> found(windows.size() * bins_ * lags.size());
  run(context, MatchJob{values_.data(), bins_, pitch_, starts_, windows, lags, found.data()});
  return found;
}

std::vector<float> DriftImage::spikes_in(const std::vector<WindowPart>& window) const {
  std::vector<float> spikes(bins_);
  for (const auto& [index, weight] : window) {
    for (int bin = 0; bin < bins_; ++bin)
      spikes[bin] += weight * strips_[index].strip->spikes_by_bin[bin];
  }
  return spikes;
}

std::vector<WindowPart> DriftImage::whole_shank() const {
  std::vector<WindowPart> parts(strips_.size());
  for (int index = 0; index < std::ssize(parts); ++index) parts[index] = {index, 1};
  return parts;
}

}  // namespace spikefront::detail
