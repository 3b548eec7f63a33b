#include "run/simulate/simulation_faults.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "run/simulate/simulation.hpp"
#include "run/simulate/simulation_random.hpp"

namespace spikefront::run {
namespace {

using std::numbers::pi;

constexpr double microvolt = 1 / Simulation::microvolts_per_count;
constexpr auto millisecond = static_cast<std::int64_t>(Simulation::sample_rate / 1000);
constexpr std::int64_t pulse_margin = 3 * millisecond;
constexpr std::int64_t pulse_tail = 5 * millisecond;
constexpr std::int64_t transient_reach = 20;

/// A lick: one sharp swing each way, of height 1.
double swing(double t) {
  const double u = t / 2.5;
  return -u * std::exp(0.5 - u * u / 2);
}

/// What the amplifier's band makes of light that comes on at 0.
double light_step(double t) { return t < 0 ? 0 : std::exp(-t / 16) - std::exp(-t / 1.2); }

/// The mains, whose frequency wanders by 0.03 Hz about 50, and the pulses of a rectifier on it.
double mains(double t) {
  const double seconds = t / Simulation::sample_rate;
  const double cycles = 0.2 + 50 * seconds + 0.1 * std::sin(0.3 * seconds);
  const double from_pulse = (2 * cycles - std::round(2 * cycles)) / 0.02;
  return microvolt * (15 * std::sin(2 * pi * cycles) -
                      90 * std::exp(-std::min(from_pulse * from_pulse / 2, 50.0)));
}

}  // namespace

Faults::Faults(const std::vector<io::Column>& columns, std::int64_t samples, std::uint64_t seed)
    : samples_(samples), seed_(seed) {
  const auto count = static_cast<int>(std::ranges::count_if(columns, &io::Column::is_good_neural));
  const auto depth = [&](int channel) {
    return columns[channel].position.value_or(io::Position{}).y;
  };
  for (int channel = 0; channel < count; ++channel) {
    Random random(seed, Purpose::coupling, channel);
    const double coupling = random.uniform(0.965, 1.035);
    electrodes_.push_back(
        {.slow = 0.1F,  // The amplifier's high-pass leaves little of offsets and slow waves.
         .common = static_cast<float>(coupling),
         .light = static_cast<float>(std::exp(-std::abs(depth(channel) - depth(count / 3)) / 300)),
         .jolt = static_cast<float>(coupling * (0.7 + 0.6 * channel / count)),
         .hum = static_cast<float>(random.uniform(0.4, 1.6))});
  }
  // Few enough that good channels are the most in any neighbourhood.
  const auto damage = [&](int channel, ChannelState health, float noise) {
    if (health == ChannelState::dead) electrodes_[channel] = {};
    electrodes_[channel].health = health;
    electrodes_[channel].noise = noise;
  };
  if (count >= 8) {
    damage(count / 8, ChannelState::dead, 0.3F);
    damage(7 * count / 8, ChannelState::popping, 2);
  }
  if (count >= 16) {
    damage(5 * count / 8 + 1, ChannelState::dead, 0.3F);
    damage(3 * count / 8 + 1, ChannelState::noisy, 7);
  }

  const auto at = [&](double share) { return std::llround(share * static_cast<double>(samples)); };
  const auto lasting = [&](std::int64_t start, std::int64_t duration) {
    return SampleRange{start, start + std::min(duration, samples / 30)};
  };
  for (const double bout : {0.06, 0.62}) {
    for (std::int64_t lick = 0, sample = at(bout); lick < 14 && sample < at(bout + 0.15);
         ++lick, sample += 143 * millisecond) {
      Random random(seed, Purpose::transient, sample);
      const double size = random.uniform(300, 800) * microvolt;
      transients_.push_back({sample, random.uniform() < 0.5 ? -size : size});
    }
  }
  for (std::int64_t start = at(0.4); pulses_.size() < 10 && start < at(0.58);
       start += 100 * millisecond) {
    pulses_.push_back(lasting(start, 10 * millisecond));
  }
  jolts_ = {lasting(at(0.33), 30 * millisecond), lasting(at(0.85), 30 * millisecond)};
  gap_ = lasting(at(0.25), 20 * millisecond);
}

double Faults::displacement(std::int64_t sample) const {
  return 12 * std::sin(2 * pi * static_cast<double>(sample) / static_cast<double>(samples_));
}

std::vector<Faults::Stretch> Faults::intervals() const {
  std::vector<Stretch> all{{gap_, "gap"}};
  for (const SampleRange jolt : jolts_) all.push_back({jolt, "saturated"});
  for (const SampleRange pulse : pulses_) {
    const SampleRange wide{pulse.start - pulse_margin, pulse.stop + pulse_margin};
    all.push_back({wide.within({0, samples_}), "excluded"});
  }
  std::ranges::sort(all, {}, [](const Stretch& s) { return std::pair(s.samples.start, s.cause); });
  return all;
}

template <class Signal>
void Faults::add_shared(Traces<float, Host> traces, SampleRange span, std::int64_t origin,
                        float Electrode::* share, Signal signal) const {
  span = span.within(traces.range());
  std::array<float, 2 * std::size_t{multiplexer.slots}> values{};  // Two channels share a slot.
  const auto period = static_cast<int>(values.size());
  for (std::int64_t sample = span.start; sample < span.stop; ++sample) {
    for (int channel = 0; channel < period; channel += 2) {
      values[channel] = values[channel + 1] =
          static_cast<float>(signal(static_cast<double>(sample - origin) + delay(channel)));
    }
    float* frame = &traces(0, sample);
    for (int first = 0; first < channels(); first += period) {
      for (int i = 0; i < std::min(period, channels() - first); ++i) {
        frame[first + i] += electrodes_[first + i].*share * values[i];
      }
    }
  }
}

/// White noise under a bell, which has a value between the samples too, and next to nothing above a
/// third of the rate.
void Faults::add_common_noise(Traces<float, Host> traces) const {
  constexpr int reach = 6;
  constexpr double width = 1.2;
  constexpr double deviation = 21 * microvolt;
  std::array<std::array<double, 2 * std::size_t{reach}>, multiplexer.slots> bells{};
  for (int slot = 0; slot < multiplexer.slots; ++slot) {
    for (int k = 0; k < 2 * reach; ++k) {
      const double u = (k + 1 - reach - delay(2 * slot)) / width;
      bells[slot][k] = deviation * std::exp(-u * u / 2) / std::sqrt(width * std::sqrt(pi));
    }
  }
  const SampleRange range = traces.range();
  std::vector<double> white;
  for (std::int64_t sample = range.start + 1 - reach; sample < range.stop + reach; ++sample) {
    Random random(seed_, Purpose::common, sample);
    white.push_back(random.uniform(-1, 1) + random.uniform(-1, 1) + random.uniform(-1, 1));
  }
  add_shared(traces, range, range.start, &Electrode::common, [&](double t) {
    const auto whole = static_cast<std::int64_t>(t);
    const auto& bell = bells[std::lround((t - static_cast<double>(whole)) * multiplexer.cycles)];
    return std::inner_product(bell.begin(), bell.end(), white.begin() + whole, 0.0);
  });
}

/// A loose contact: 40 jumps a second, each of which dies away in a third of a millisecond.
void Faults::add_pops(int channel, Traces<float, Host> traces) const {
  constexpr std::int64_t spacing = 25 * millisecond;
  constexpr std::int64_t length = 3 * millisecond;
  const SampleRange range = traces.range();
  for (std::int64_t pop = range.start / spacing; pop * spacing < range.stop; ++pop) {
    Random random(seed_, Purpose::pop, channel, pop);
    const auto start =
        pop * spacing + static_cast<std::int64_t>(random.uniform(0, spacing - length));
    double value = random.uniform(-520, 520) * microvolt;
    for (std::int64_t sample = start; sample < start + length; ++sample, value *= 0.9) {
      if (range.contains(sample)) traces(channel, sample) += static_cast<float>(value);
    }
  }
}

void Faults::add_to(Traces<float, Host> traces) const {
  add_common_noise(traces);
  add_shared(traces, traces.range(), 0, &Electrode::hum, mains);
  for (const Transient& lick : transients_) {
    add_shared(traces, {lick.sample - transient_reach, lick.sample + transient_reach}, lick.sample,
               &Electrode::common, [&](double t) { return lick.size * swing(t); });
  }
  for (const SampleRange pulse : pulses_) {
    const auto length = static_cast<double>(pulse.size());
    add_shared(
        traces, {pulse.start, pulse.stop + pulse_tail}, pulse.start, &Electrode::light,
        [&](double t) { return 1000 * microvolt * (light_step(t - length) - light_step(t)); });
  }
  for (const SampleRange jolt : jolts_) {
    add_shared(traces, jolt, jolt.start, &Electrode::jolt, [&](double t) {
      const double angle = 2 * pi * t / static_cast<double>(jolt.size());
      return 4000 * microvolt * std::sin(3 * angle) * (1 - std::cos(angle)) / 2;
    });
  }
  for (int channel = 0; channel < channels(); ++channel) {
    if (health(channel) == ChannelState::popping) add_pops(channel, traces);
  }
  for (std::int64_t sample = traces.range().start; sample < traces.range().stop; ++sample) {
    const bool is_lost = gap_.contains(sample);
    for (float& value : std::span(&traces(0, sample), electrodes_.size())) {
      value = is_lost ? 0 : std::clamp<float>(value, -rail, rail - 1);
    }
  }
}

}  // namespace spikefront::run
