#pragma once

// The oracle's FIR filter, matrix, local reference and covariance, and probes to try them on.

#include <vector>

#include "spikefront/core/channel_weights.hpp"
#include "spikefront/core/drift_correction.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/core/taps.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace spikefront::test {

/// The staggered sites of Neuropixels 1.0. Runs of 48 channels take turns on the shanks, which all
/// lie at the same place.
std::vector<Site> staggered_sites(int channels, int shanks = 1);

Taps random_taps(Random& random, int rows, int length);
/// Each row has from `least` to `most` of the channels, in ascending order.
oracle::Rows random_rows(Random& random, int rows, int channels, int least, int most);
ChannelWeights random_weights(Random& random, const oracle::Rows& rows, int inputs);

namespace oracle {

Signals fir(const Signals& x, const Taps& taps, Precision precision);
Signals multiply(const ChannelWeights& matrix, const Signals& x, Precision precision);
/// The weight of each channel, with none dropped.
std::vector<double> kriging_row(const std::vector<Site>& sites, int channel, double displacement);
/// It takes the weights for each displacement from the library's table, which `kriging_row` checks.
Signals correct_drift(const DriftCorrection& correction, const Signals& x,
                      std::int64_t first_sample, Precision precision);
Signals subtract_ring_means(const Signals& x, const Rows& rings, Precision precision);
Signals subtract_ring_medians(const Signals& x, const Rows& rings, Precision precision);
/// `[channels, channels]`
std::vector<double> covariance(const Signals& x, Precision precision);

double distance(const Site& a, const Site& b);
/// The good channels on a channel's shank: the nearest first, and of equals the lowest.
std::vector<int> by_distance(const std::vector<Site>& sites, int channel);

}  // namespace oracle
}  // namespace spikefront::test
