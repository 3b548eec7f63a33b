#include "run/simulate/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "run/simulate/simulation_random.hpp"

namespace spikefront::run {
namespace {

constexpr double row_pitch = 20;      // µm
constexpr double column_pitch = 32;   // µm
constexpr double reach = 140;         // µm
constexpr double tissue_motion = 15;  // µm
constexpr int neuropixels_columns = 385;

/// A neuron fires at most once in each slot of time, and not in the slot's last 3 ms.
constexpr std::int64_t slot_samples = 750;
constexpr std::int64_t refractory_samples = 90;

/// Indexed by 16 random bits, these give Gaussian noise.
std::vector<float> normal_quantiles() {
  constexpr int size = 1 << 16;
  std::vector<float> quantiles(size);
  double x = 0;
  for (int i = size / 2; i < size; ++i) {
    for (int newton_step = 0; newton_step < 4; ++newton_step) {
      const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
      const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
      x -= (below - (i + 0.5) / size) / density;
    }
    quantiles[i] = static_cast<float>(x);
    quantiles[size - 1 - i] = -quantiles[i];
  }
  return quantiles;
}

io::Position site(int channel) {
  const int row = channel / 2;
  return {column_pitch * (channel % 2), row_pitch * row};
}

double wave(double hertz, std::int64_t sample) {
  return std::sin(2 * std::numbers::pi * hertz * static_cast<double>(sample) /
                  Simulation::sample_rate);
}

double bell(double x, double width) { return std::exp(-x * x / (2 * width * width)); }

/// The share of a spike that is left at a distance, in µm.
double falloff(double distance) {
  const double spread = 1 + distance * distance / (35 * 35);
  return 1 / (spread * std::sqrt(spread));
}

}  // namespace

Simulation::Simulation(const SimulateOptions& options, std::int64_t samples)
    : columns_(options.columns),
      channels_(columns_ == neuropixels_columns ? columns_ - 1 : columns_),
      seed_(options.seed),
      normal_quantiles_(normal_quantiles()) {
  for (int channel = 0; channel < channels_; ++channel) {
    Random random(seed_, Purpose::channel, channel);
    offsets_.push_back(static_cast<float>(random.uniform(-300, 300)));
    noise_levels_.push_back(static_cast<float>(random.uniform(10, 14) / microvolts_per_count));
  }
  const int units = (channels_ + 3) / 4;
  for (int unit = 0; unit < units; ++unit) neurons_.push_back(make_neuron(unit, units));
  if (options.faults) faults_.emplace(columns(), samples, seed_);
}

Simulation::Neuron Simulation::make_neuron(int unit, int units) const {
  Random random(seed_, Purpose::neuron, unit);
  Neuron neuron{};
  neuron.position = {random.uniform(0, site(std::min(channels_ - 1, 1)).x),
                     site(channels_ - 1).y * (unit + random.uniform()) / units};
  neuron.amplitude = 110 * std::pow(3, random.uniform()) / microvolts_per_count;
  const double firing_rate = 3 * std::pow(6, random.uniform());
  neuron.firing_chance = firing_rate * slot_samples / sample_rate;
  neuron.phase = static_cast<std::int64_t>(random.uniform(0, slot_samples));

  const double width = random.uniform(2.5, 4.5);
  const double rebound = random.uniform(0.2, 0.4);
  for (int k = 0; k < std::ssize(neuron.waveform); ++k) {
    const double t = k - samples_before;
    neuron.waveform[k] =
        static_cast<float>(rebound * bell(t - 5 * width, 2.2 * width) - bell(t, width));
  }
  return neuron;
}

std::vector<io::Column> Simulation::columns() const {
  std::vector<io::Column> columns(columns_, {.kind = io::Kind::sync});
  for (int channel = 0; channel < channels_; ++channel) {
    columns[channel] = {
        .gain = microvolts_per_count, .unit = io::Unit::microvolts, .position = site(channel)};
    if (faults_) columns[channel].delay = Faults::delay(channel);
  }
  return columns;
}

std::vector<Simulation::Spike> Simulation::spikes(SampleRange range) const {
  range.start = std::max<std::int64_t>(range.start, 0);
  std::vector<Spike> spikes;
  for (int unit = 0; unit < units(); ++unit) {
    const Neuron& neuron = neurons_[unit];
    const std::int64_t last_slot = (range.stop + neuron.phase) / slot_samples;
    for (auto slot = (range.start + neuron.phase) / slot_samples; slot <= last_slot; ++slot) {
      Random random(seed_, Purpose::firing, unit, slot);
      if (random.uniform() >= neuron.firing_chance) continue;
      const auto delay =
          static_cast<std::int64_t>(random.uniform(0, slot_samples - refractory_samples));
      const Spike spike{slot * slot_samples - neuron.phase + delay, unit,
                        static_cast<float>(random.uniform(0.9, 1.1))};
      if (range.contains(spike.sample)) spikes.push_back(spike);
    }
  }
  std::ranges::sort(spikes, {}, [](const Spike& s) { return std::tuple(s.sample, s.unit); });
  return spikes;
}

void Simulation::add_background(std::int64_t sample, float* frame) const {
  // The fastest wave gets through the filter, so that only a common reference removes it.
  const auto common = static_cast<float>(150 * wave(0.3, sample) + 40 * wave(7, sample) +
                                         10 * wave(50, sample) + 2 * wave(730, sample));
  Random random(seed_, Purpose::noise, sample);
  std::uint64_t bits = 0;
  for (int channel = 0; channel < channels_; ++channel, bits >>= 16) {
    if (channel % 4 == 0) bits = random.bits();
    const float slow = offsets_[channel] + common;
    const float noise = noise_levels_[channel] * normal_quantiles_[bits & 0xffff];
    frame[channel] += faults_ ? faults_->background(channel, slow, noise) : slow + noise;
  }
}

void Simulation::add_spike(const Spike& spike, Traces<float, Host> traces) const {
  const Neuron& neuron = neurons_[spike.unit];
  const double depth =
      neuron.position.y + (faults_ ? faults_->displacement(spike.sample)
                                   : tissue_motion * wave(1.0 / 200, spike.sample));
  const std::int64_t onset = spike.sample - samples_before;
  const SampleRange span = SampleRange{onset, spike.sample + samples_after}.within(traces.range());
  const int first = std::max(0, 2 * static_cast<int>((depth - reach) / row_pitch));
  const int end = std::min(channels_, 2 * static_cast<int>((depth + reach) / row_pitch + 1));
  for (int channel = first; channel < end; ++channel) {
    const double distance =
        std::hypot(site(channel).x - neuron.position.x, site(channel).y - depth);
    const auto size = static_cast<float>(neuron.amplitude * spike.scale * falloff(distance));
    const auto delay = static_cast<float>(faults_ ? Faults::delay(channel) : 0);
    if (faults_ && faults_->health(channel) == ChannelState::dead) continue;
    for (std::int64_t sample = span.start; sample < span.stop; ++sample) {
      const float* shape = &neuron.waveform[sample - onset];
      traces(channel, sample) += size * (shape[0] + delay * (shape[1] - shape[0]));
    }
  }
}

std::vector<std::int16_t> Simulation::frames(SampleRange range) const {
  std::vector<float> values(range.size() * columns_);
  const auto traces =
      time_major<Host>(values.data(), columns_, range.size()).starting_at(range.start);
  for (std::int64_t sample = range.start; sample < range.stop; ++sample) {
    add_background(sample, &traces(0, sample));
    // As on a Neuropixels probe, bit 6 of the sync word is a square wave of 1 Hz.
    constexpr auto half_second = static_cast<std::int64_t>(sample_rate / 2);
    if (channels_ < columns_) traces(channels_, sample) = sample / half_second % 2 == 1 ? 64 : 0;
  }
  for (const Spike& spike : spikes({range.start - samples_after, range.stop + samples_before})) {
    add_spike(spike, traces);
  }
  if (faults_) faults_->add_to(traces);

  std::vector<std::int16_t> counts(values.size());
  std::ranges::transform(values, counts.begin(), [](float value) {
    return static_cast<std::int16_t>(value + std::copysign(0.5F, value));
  });
  return counts;
}

}  // namespace spikefront::run
