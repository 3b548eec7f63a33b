#pragma once

// A recording whose spikes are known, so that each example can check what it finds.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <spikefront/peaks.hpp>
#include <vector>

/// Two neurons that fire in turn on a linear probe, in noise and mains hum. In µV, at 30 kHz.
struct MadeUp {
  struct Neuron {
    int channel;
    float amplitude;
    std::int64_t spikes = 0;
  };

  MadeUp(int channels, int samples)
      : neurons{{{channels / 4, 100}, {3 * channels / 4, 200}}},
        positions(Eigen::MatrixX2d::Zero(channels, 2)),
        values(std::size_t{1} * channels * samples) {
    positions.col(1).setLinSpaced(0, 20.0 * (channels - 1));
    Eigen::Map<Eigen::MatrixXf> traces(values.data(), channels, samples);
    std::minstd_rand random(1);
    std::uniform_real_distribution<float> noise(-6, 6);
    for (int t = 0; t < samples; ++t) {
      const float hum = 80 * std::sin(static_cast<float>(t) * 0.0105F);
      for (float& value : traces.col(t)) value = hum + noise(random);
    }
    for (int t = 300; t < samples - 300; t += 293) {
      Neuron& neuron = neurons[truth.size() % 2];
      const Eigen::Vector3f footprint(0.5, 1, 0.5);
      const Eigen::Matrix<float, 1, 5> waveform(0.25, 0.7, 1, 0.7, 0.25);
      traces.block<3, 5>(neuron.channel - 1, t - 2) -= neuron.amplitude * footprint * waveform;
      truth.push_back({t, neuron.channel, -neuron.amplitude});
      ++neuron.spikes;
    }
  }

  /// Whether `found` are the true spikes, each on its channel.
  bool has_spikes(const std::vector<spikefront::Peak<float>>& found) const {
    return std::equal(found.begin(), found.end(), truth.begin(), truth.end(), [](auto a, auto b) {
      return a.channel == b.channel && a.sample == b.sample;
    });
  }

  std::array<Neuron, 2> neurons;
  Eigen::MatrixX2d positions;  ///< In µm.
  std::vector<float> values;   ///< Time-major.
  std::vector<spikefront::Peak<float>> truth;
};
