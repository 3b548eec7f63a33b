#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "run/simulate/simulation_faults.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/io/column.hpp"
#include "spikefront/run/simulate.hpp"

namespace spikefront::run {

/// A made-up recording from a probe with two columns of sites: noise and an offset on each channel,
/// a drifting signal common to all, and neurons whose spikes fall off with distance.
///
/// Every value follows from the seed and its own position, so any thread can make any interval.
class Simulation {
 public:
  static constexpr double sample_rate = 30000;
  static constexpr double microvolts_per_count = 2.34375;

  struct Spike {
    std::int64_t sample;  ///< Of the trough.
    std::int32_t unit;
    float scale;
  };

  Simulation(const SimulateOptions& options, std::int64_t samples);

  std::vector<io::Column> columns() const;
  int units() const { return static_cast<int>(neurons_.size()); }
  io::Position position_of(int unit) const { return neurons_[unit].position; }
  const std::optional<Faults>& faults() const { return faults_; }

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
    std::array<float, samples_before + samples_after + 1> waveform;  ///< A delay reads one more.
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
  std::optional<Faults> faults_;
};

}  // namespace spikefront::run
