#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spikefront::detail {

/// Fits a basis to waveforms that are given one by one, and keeps only their products.
class BasisFit {
 public:
  BasisFit(std::int64_t width, int components);

  void add(std::span<const double> waveform);
  /// Adds the waveforms of a fit of the same width.
  void merge(const BasisFit& other);
  std::int64_t spikes() const { return spikes_; }
  /// `[components, width]`.
  std::vector<double> basis() const;

 private:
  std::int64_t width_;
  int components_;
  std::int64_t spikes_ = 0;
  std::vector<double> products_;  ///< The lower half of a square matrix.
};

}  // namespace spikefront::detail
