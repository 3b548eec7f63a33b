#pragma once

#include <vector>

namespace spikefront {

/// The mains hum of a recording, after its filter and gains. `fit_hum` gives it.
struct Hum {
  double sample_rate = 0;  ///< In Hz, from 1,000 to 10^6.
  double frequency = 0;    ///< Of the mains, in Hz, from 40 to 70.
  /// `[points, channels]`: what each channel picks up over one cycle, at equal steps of phase.
  std::vector<float> cycle{};
  /// One for each channel. The mains is followed in the sum of the channels with these weights.
  std::vector<double> weights{};

  int channels() const { return static_cast<int>(weights.size()); }
  int points() const {
    return weights.empty() ? 0 : static_cast<int>(cycle.size() / weights.size());
  }

  friend bool operator==(const Hum&, const Hum&) = default;
};

}  // namespace spikefront
