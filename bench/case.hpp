#pragma once

// What a case asks for, and the inputs that several calls share.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "spikefront/artefacts.hpp"
#include "spikefront/convert.hpp"
#include "spikefront/core/hum.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/reference.hpp"
#include "trial.hpp"

namespace spikefront::bench {

enum class Call {
  mean,
  median,
  peaks,
  crossings,
  peaks_dedup,
  templates,
  filter,
  noise,
  chain,
  chain_clean,
  chain_matched,
  fir,
  fir_long,
  matrix,
  correct_drift,
  local_median,
  covariance,
  hum,
  artefacts
};

struct Case {
  std::string name;
  Call call;
  Shape shape;
  MedianAlgorithm algorithm = MedianAlgorithm::automatic;
  bool shanks = false;
  Order order = Order::by_time;
  int units = 256;
  bool skewed = false;  ///< Half of the spikes are in one unit.
  bool in_double = false;
  double outer_radius = 55;  ///< Of a local median's rings, in µm.
  std::int64_t spikes = 0;   ///< For templates; by default as many as the recording holds.

  std::int64_t spike_count() const {
    return spikes != 0 ? spikes : shape.samples * shape.channels / shape.values_per_spike;
  }
};

/// Room to spare, as a caller who does not know the count would leave.
template <class T, class Space>
std::int64_t list_capacity(const Trial<T, Space>& trial) {
  const int busier = detail::Signal::usual_values_per_spike / trial.shape.values_per_spike;
  return detail::usual_capacity(trial.input()) * std::max(1, busier);
}

/// The recording as an acquisition system stores it.
template <class T, class Space>
OwnedTraces<std::int16_t, Space> as_counts(Trial<T, Space>& trial) {
  OwnedTraces<std::int16_t, Space> counts(trial.context, trial.shape);
  convert(trial.context, trial.input(), counts.view());
  return counts;
}

/// The staggered sites of Neuropixels 1.0.
inline std::vector<Site> staggered_sites(int channels) {
  constexpr double columns[] = {43, 11, 59, 27};
  std::vector<Site> sites(channels);
  for (int c = 0; c < channels; ++c) sites[c] = {.x = columns[c % 4], .y = 10.0 * (c - c % 2)};
  return sites;
}

/// The delays of Neuropixels 1.0.
inline std::vector<double> multiplexer_delays(int channels) {
  std::vector<double> delays(channels);
  for (int channel = 0; channel < channels; ++channel) delays[channel] = (channel / 2 % 12) / 13.0;
  return delays;
}

/// A sawtooth at 50 Hz, which is followed on 16 channels as a fitted hum is.
inline Hum made_up_hum(int channels) {
  constexpr int points = 1024;
  Hum hum{30000, 50, {}, std::vector<double>(channels)};
  for (int i = 0; i < 16; ++i) hum.weights[i * channels / 16] = 1;
  for (int point = 0; point < points; ++point) {
    hum.cycle.insert(hum.cycle.end(), channels, static_cast<float>(point) / points - 0.5F);
  }
  return hum;
}

inline Artefacts artefacts_for(int channels, double noise) {
  Artefacts artefacts = artefact_regions(staggered_sites(channels));
  artefacts.noise = artefacts.referenced_noise = std::vector(channels, noise);
  artefacts.margin = 90;
  artefacts.span = 75;
  return artefacts;
}

}  // namespace spikefront::bench
