#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "support/drift_job.hpp"

namespace spikefront::detail {

inline constexpr double strip_height = strip_rows * raster_step;

/// An interval of one shank, over the whole time.
struct Strip {
  std::vector<float> amplitudes;     ///< Their sums, `[bins, strip_rows]`.
  std::vector<float> spikes_by_bin;  ///< Exact up to 2^24, which is more than enough.
  std::vector<double> spikes_by_row;
};

/// Those of one shank, by their number counted from depth 0.
using Strips = std::map<int, Strip>;

/// Adds an empty one if there is none of that number.
Strip& strip_in(Strips& strips, int number, int bins);

/// Spikes by time and depth. Only strips that hold a spike take memory.
class Raster {
 public:
  /// A shank, and a strip's number counted from depth 0.
  using Place = std::pair<int, int>;
  /// 13 cm of shank.
  static constexpr std::size_t most_strips = 1024;

  Raster(double start, double stop);

  void add(double time, double depth, double amplitude, int shank);

  int bins() const { return bins_; }
  double bin_centre(int bin) const { return start_ + (bin + 0.5) * bin_seconds_; }
  const std::map<int, Strips>& shanks() const { return shanks_; }
  /// Whether spikes were left out for want of strips.
  bool overflowed() const { return overflowed_; }
  /// Within 7%, for a raster with spikes.
  double median_amplitude() const;

 private:
  Strip* strip_at(Place place);

  double start_;
  double stop_;
  double bin_seconds_ = 1;
  int bins_;
  std::map<int, Strips> shanks_;
  std::size_t strips_ = 0;
  /// The latest strip at each hash of a place, since a search of the map costs more than the rest.
  std::vector<std::pair<Place, Strip*>> recent_;
  std::vector<std::int64_t> spikes_by_amplitude_;  ///< By the leading bits of a `float`.
  std::int64_t spikes_ = 0;
  bool overflowed_ = false;
};

}  // namespace spikefront::detail
