#pragma once

// The synthetic recording that the tuner and the benchmarks run on. Each value is a function of its
// place alone, so any number of threads on either back end can fill a buffer.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/space.hpp"

namespace spikefront::detail {

/// The output function of SplitMix64.
SPIKEFRONT_HD constexpr std::uint64_t scramble(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// Gaussian noise, and negative spikes of 6 to 14 times the noise that fade over a few channels.
///
/// The recording is cut into cells of neighbouring channels and samples, with one spike in each.
class Signal {
 public:
  static constexpr float noise_level = 9.7F;
  static constexpr float height = 5 * noise_level;
  /// 10,000 spikes in 10 s of 384 channels.
  static constexpr int usual_values_per_spike = 11520;

  explicit Signal(int channels, int values_per_spike = usual_values_per_spike)
      : channels_(channels),
        bands_(std::max(1, channels / 32)),
        cell_channels_((channels + bands_ - 1) / bands_),
        cell_samples_(std::max(1, values_per_spike / cell_channels_)) {}

  SPIKEFRONT_HD float operator()(int channel, std::int64_t sample) const {
    return noise_level * (noise(place(channel, sample)) + spike(channel, sample));
  }

  SPIKEFRONT_HD std::uint64_t place(int channel, std::int64_t sample) const {
    return sample * channels_ + channel;
  }

 private:
  // The sum of twelve uniform numbers is close to Gaussian, and needs no logarithm.
  SPIKEFRONT_HD static float noise(std::uint64_t place) {
    int sum = 0;
    for (int draw = 0; draw < 3; ++draw) {
      const std::uint64_t bits = scramble(3 * place + draw);
      for (int shift = 0; shift < 64; shift += 16) sum += static_cast<std::uint16_t>(bits >> shift);
    }
    return static_cast<float>(sum - 6 * 65535) / 65536;
  }

  SPIKEFRONT_HD float spike(int channel, std::int64_t sample) const {
    constexpr int half_length = 15;
    const std::uint64_t bits =
        scramble(~(sample / cell_samples_ * bands_ + channel / cell_channels_));
    const auto pick = [bits](int shift, int count) {
      return static_cast<int>((bits >> shift & 0xffff) * count >> 16);
    };
    const int lag = static_cast<int>(sample % cell_samples_) - pick(0, cell_samples_);
    if (lag < -half_length || lag > half_length) return 0;
    const float time = static_cast<float>(lag) / 4;
    const float distance = static_cast<float>(channel % cell_channels_ - pick(16, cell_channels_));
    const float amplitude = 6 + static_cast<float>(pick(32, 800)) / 100;
    const float spread = 1 + time * time;
    return amplitude * (time * time - 1) / (spread * spread) / (1 + distance * distance / 8);
  }

  int channels_;
  int bands_;
  int cell_channels_;
  int cell_samples_;
};

/// Up to ten neighbours each, as within 50 µm on a Neuropixels probe: two sites a row, and two rows
/// to either side.
inline ChannelRows two_column_neighbours(int channels) {
  ChannelRows rows;
  std::vector<std::int32_t> row;
  for (int channel = 0; channel < channels; ++channel) {
    const int first = channel / 2 * 2 - 4;
    row.clear();
    for (int other = std::max(first, 0); other < std::min(first + 10, channels); ++other) {
      row.push_back(other);
    }
    rows.add_row(row);
  }
  return rows;
}

/// Spikes in time order, at random samples and of random units.
struct LabelledSpikes {
  LabelledSpikes(std::int64_t count, std::int64_t recording_samples, int units) {
    for (std::int64_t i = 0; i < count; ++i) {
      samples.push_back(static_cast<std::int64_t>(scramble(2 * i) % recording_samples));
      labels.push_back(static_cast<std::int32_t>(scramble(2 * i + 1) % units));
    }
    std::sort(samples.begin(), samples.end());
  }

  std::vector<std::int64_t> samples;
  std::vector<std::int32_t> labels;
};

}  // namespace spikefront::detail
