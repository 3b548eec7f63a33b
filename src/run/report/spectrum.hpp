#pragma once

#include <vector>

#include "run/report/excerpts.hpp"

namespace spikefront::run {

struct SpectralLine {
  double hertz;
  double decibels;  ///< Of the power density, against 1 unit² per Hz.
};

/// The median over the channels of their mean power in snapshots of one length, in bands that widen
/// with the frequency. Bands with no power are left out.
std::vector<SpectralLine> spectrum_of(const std::vector<const Excerpts::Snapshot*>& snapshots,
                                      int channels, double sample_rate);

}  // namespace spikefront::run
