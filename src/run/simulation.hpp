#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "spikefront/core/traces.hpp"
#include "spikefront/io/column.hpp"

namespace spikefront::run {

/// A made-up recording from a probe with two columns of sites: noise and an offset on each channel,
/// a drifting signal common to all, and neurons whose spikes fall off with distance.
///
/// Every value follows from the seed and its own position, so any thread can make any stretch.
class Simulation {
 public:
  static constexpr double sample_rate = 30000;

  struct Spike {
    std::int64_t sample;  ///< Of the trough.
    std::int32_t unit;
    float scale;
  };

  Simulation(int columns, std::uint64_t seed);

  std::vector<io::Column> columns() const;
  int units() const { return static_cast<int>(neurons_.size()); }

  /// In time order.
  std::vector<Spike> spikes(SampleRange range) const;

  /// Time-major, in counts.
  std::vector<std::int16_t> frames(SampleRange range) const;

 private:
  static constexpr int samples_before = 30;
  static constexpr int samples_after = 60;

  struct Neuron {
    io::Position position;
    double amplitude;  ///< In counts, at no distance.
    double firing_chance;
    std::int64_t phase;
    std::array<float, samples_before + samples_after> waveform;
  };

  Neuron make_neuron(int unit, int units) const;
  void add_background(std::int64_t sample, float* frame) const;
  void add_spike(const Spike& spike, Traces<float, Host> traces) const;

  int columns_;
  int channels_;  ///< The neural ones, which come first.
  std::uint64_t seed_;
  std::vector<float> offsets_;
  std::vector<float> noise_levels_;
  std::vector<float> normal_quantiles_;
  std::vector<Neuron> neurons_;
};

}  // namespace spikefront::run
