#pragma once

// Seeded test data, the same with every standard library.

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "support/signals.hpp"

namespace spikefront::test {

enum class Distribution {
  gaussian,  ///< With a standard deviation of 10.
  ties,      ///< The integers from -3 to 3.
  constant,
  signed_zeros,  ///< Mostly +0 and -0.
  outliers,      ///< Gaussian, with some values saturated.
  heavy_tails,
  two_clusters,  ///< Each of a few neighbouring values, and far apart.
  ascending,     ///< Across channels.
  descending,    ///< Across channels.
  every_exponent,
  denormals,
  infinities,  ///< Gaussian, with anything from few to nearly all values infinite.
  huge,        ///< So large that sums and differences overflow.
  some_nans,   ///< Ties, with NaN of either sign at about one sample in four.
};
std::vector<Distribution> all_distributions();
std::ostream& operator<<(std::ostream& out, Distribution distribution);

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Both ends included.
  std::int64_t integer(std::int64_t low, std::int64_t high);
  /// From 0 to `size - 1`.
  int index(std::int64_t size) { return static_cast<int>(integer(0, size - 1)); }
  double uniform(double low = 0, double high = 1);
  double gaussian();
  bool chance(double probability) { return uniform() < probability; }

  /// `size` of the given values.
  std::vector<double> choices(const std::vector<double>& values, std::int64_t size);

  /// Every value is exact in `precision`.
  Signals signals(int channels, std::int64_t samples, Distribution distribution,
                  Precision precision = in_float);

  /// Integers that fit `int16_t`: noise of 10 counts around an offset, a slow wave common to all
  /// channels, and negative spikes that spread over neighbouring channels.
  Signals recording(int channels, std::int64_t samples);

 private:
  std::uint64_t bits();
  double draw(Distribution distribution, Precision precision, int channels, int channel,
              double mood);

  std::uint64_t state_;
};

}  // namespace spikefront::test
