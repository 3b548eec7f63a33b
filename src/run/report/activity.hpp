#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "run/report/sites.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::run {

/// Spikes counted by column, and on a grid of time and depth whose size is fixed however many come.
class Activity {
 public:
  static constexpr int time_bins = 600;

  struct Cell {
    double spikes = 0;
    double amplitudes = 0;  ///< The sum of their sizes.
  };

  Activity(const io::Recording& recording, SampleRange range);

  /// For a sample of the range, and a good neural column.
  void add(std::int64_t sample, int column, double amplitude) {
    const auto bin =
        static_cast<int>(static_cast<double>(sample - range_.start) * bins_per_sample_);
    Cell& cell = cells_[std::min(bin, time_bins - 1) * depths_.size() + row_of_column_[column]];
    cell.spikes += 1;
    cell.amplitudes += std::abs(amplitude);
    ++spikes_[column];
  }

  const Sites& sites() const { return sites_; }
  SampleRange range() const { return range_; }
  std::int64_t total() const;
  const std::vector<std::int64_t>& spikes_per_column() const { return spikes_; }

  /// The `y` of each row of the grid, ascending, and the height of one.
  const std::vector<double>& depths() const { return depths_; }
  double row_height() const { return row_height_; }
  const Cell& cell(int bin, std::size_t row) const { return cells_[bin * depths_.size() + row]; }

 private:
  Sites sites_;
  SampleRange range_;
  double bins_per_sample_;
  double row_height_;
  std::vector<double> depths_;
  std::vector<int> row_of_column_;
  std::vector<Cell> cells_;
  std::vector<std::int64_t> spikes_;
};

}  // namespace spikefront::run
