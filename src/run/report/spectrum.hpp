#pragma once

#include <vector>

#include "run/quality/excerpts.hpp"

namespace spikefront::run {

struct SpectralLine {
  double hertz;
  double decibels;  ///< Of the power density, against 1 unit² per Hz.
};

/// The median over the channels of their mean power in the snapshots of one side, in bands that
/// widen with the frequency. Bands with no power are left out.
std::vector<SpectralLine> spectrum_of(const Excerpts& excerpts, const Excerpts::Side& side,
                                      double sample_rate);

}  // namespace spikefront::run
