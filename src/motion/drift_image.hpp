#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "motion/drift_path.hpp"
#include "motion/drift_raster.hpp"

namespace spikefront::detail {

/// The fine pattern of one shank's spikes in depth, for each bin. It is what moves.
class DriftImage {
 public:
  /// The strips, of which there is at least one, must outlive it. What is coarser than
  /// about `blur_reach` rows is taken off.
  DriftImage(Context<Host>& context, const Strips& strips, const Raster& raster, int blur_reach)
      : DriftImage(context, strips, raster.bins(), raster.median_amplitude(), blur_reach) {}
  DriftImage(Context<Host>& context, const Strips& strips, int bins, double usual_amplitude,
             int blur_reach);

  int bins() const { return bins_; }
  int rows() const { return pitch_; }
  std::span<const float> operator[](int bin) const {
    return std::span(values_).subspan(std::int64_t{bin} * pitch_, pitch_);
  }
  double depth_of(int row) const;

  /// `[windows, bins, lags]`.
  std::vector<Match> matches(Context<Host>& context,
                             std::span<const std::vector<WindowPart>> windows,
                             std::span<const int> lags) const;
  /// In each bin.
  std::vector<float> spikes_in(const std::vector<WindowPart>& window) const;
  std::vector<WindowPart> whole_shank() const;

 private:
  struct PlacedStrip {
    int number;
    const Strip* strip;
  };

  int bins_;
  std::vector<PlacedStrip> strips_;
  std::vector<int> starts_;  ///< The first row of each strip.
  int pitch_;
  std::vector<float> values_;
};

}  // namespace spikefront::detail
