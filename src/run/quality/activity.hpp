#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "run/quality/site_order.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::run {

/// Spikes counted by column, and an even share of them whose size is bounded however many come.
class Activity {
 public:
  struct Dot {
    float time;   ///< As a share of the range.
    float depth;  ///< On the `y` axis of `sites()`.
    float size;
    std::int32_t column;
  };

  Activity(const io::Recording& recording, SampleRange range);

  /// For a sample of the range, and a good neural column, in time order. With no `depth`, in µm,
  /// the spike is drawn at its column.
  void add(std::int64_t sample, int column, double amplitude,
           double depth = std::numeric_limits<double>::quiet_NaN()) {
    ++spikes_[column];
    if ((total_++ & (stride_ - 1)) == 0) keep(sample, column, amplitude, depth);
  }

  const Sites& sites() const { return sites_; }
  SampleRange range() const { return range_; }
  std::int64_t total() const { return total_; }
  const std::vector<std::int64_t>& spikes_per_column() const { return spikes_; }

  /// Every `stride()`-th spike.
  const std::vector<Dot>& dots() const { return dots_; }
  std::int64_t stride() const { return stride_; }
  /// Whether the dots have depths of their own.
  bool is_located() const { return is_located_; }

 private:
  void keep(std::int64_t sample, int column, double amplitude, double depth);

  Sites sites_;
  SampleRange range_;
  std::vector<double> depth_of_column_;
  std::vector<std::int64_t> spikes_;
  std::vector<Dot> dots_;
  std::int64_t total_ = 0;
  std::int64_t stride_ = 1;  ///< A power of two.
  bool is_located_ = false;
};

}  // namespace spikefront::run
