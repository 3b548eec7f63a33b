#include "cli/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spikefront::test {

const std::vector<Array>& arrays() {
  static const std::vector<Array> all{{"tetrode", 1, 2, 2, 15, 24414.06, 0.195, false},
                                      {"tetrodes", 4, 2, 2, 15, 20000, 0.195, true},
                                      {"linear", 1, 16, 1, 50, 20000, 2.34, true},
                                      {"utah", 1, 4, 4, 400, 15000, 0.25, true},
                                      {"mea", 1, 5, 5, 25, 15000, 3, false}};
  return all;
}

const Array& array_named(const std::string& name) {
  return *std::ranges::find(arrays(), name, &Array::name);
}

ArrayRecording::ArrayRecording(const Array& array, unsigned seed, bool has_neurons)
    : array(array), x(array.shanks * array.rows * array.columns, at(seconds), 0), random_(seed) {
  for (int c = 0; c < channels(); ++c) {
    const int shank = c / (array.rows * array.columns);
    const int row = c / array.columns % array.rows;
    sites.push_back({400 * shank + c % array.columns * array.pitch, row * array.pitch, 0, shank});
    x.fill(c, 0, samples(), uniform(-200, 200));
    add_noise(c, uniform(6, 7));
  }
  Numbers shared(samples());
  for (std::int64_t t = 0; t < samples(); ++t) {
    shared[t] = uniform(-6, 6) + 60 * std::sin(44 * static_cast<double>(t) / array.rate);
  }
  add_wave(shared, pickup(0.03), 0);
  for (int c = 0; has_neurons && c < channels(); c += 2) add_neuron(c, uniform(120, 220), 9);
}

/// The distributions of the standard library differ from one to the next.
double ArrayRecording::uniform(double low, double high) {
  return std::lerp(low, high, static_cast<double>(random_()) * 0x1p-32);
}

Numbers ArrayRecording::pickup(double spread) {
  Numbers gains(channels());
  for (double& gain : gains) gain = uniform(1 - spread, 1 + spread);
  return gains;
}

double ArrayRecording::distance(int a, int b) const {
  return std::hypot(sites[a].x - sites[b].x, sites[a].y - sites[b].y);
}

void ArrayRecording::add_noise(int channel, double size, std::int64_t start) {
  const double scale = size * std::sqrt(array.rate / 11400) / 147.8;
  for (std::int64_t t = start; t < samples(); ++t) {
    const auto bits = static_cast<std::uint32_t>(random_());
    const std::uint32_t sum = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24);
    x(t, channel) += scale * (sum - 510.0);
  }
}

void ArrayRecording::add_wave(const Numbers& wave, const Numbers& gains, std::int64_t start) {
  for (std::int64_t i = 0; i < std::ssize(wave) && start + i < samples(); ++i) {
    for (int c = 0; c < channels(); ++c) x(start + i, c) += wave[i] * gains[c];
  }
}

void ArrayRecording::add_neuron(int channel, double height, double hertz, double jitter) {
  Numbers wave(at(0.003));
  for (int i = 0; i < std::ssize(wave); ++i) {
    const double ms = 1000 * i / array.rate - 1;
    wave[i] = height * (0.25 * std::exp(-5 * (ms - 0.6) * (ms - 0.6)) - std::exp(-25 * ms * ms));
  }
  Numbers gains(channels());
  for (int c = 0; c < channels(); ++c) gains[c] = 1 / (1 + std::pow(distance(c, channel) / 20, 2));
  for (double time = uniform(0.01, 0.1); time < seconds - 0.01;) {
    add_wave(wave, gains, at(time));
    spikes_.emplace_back(at(time + 0.001), channel);
    time += uniform(1 - jitter, 1 + jitter) / hertz;
  }
}

void ArrayRecording::add_buzz(double hertz, double until) {
  Numbers wave(at(until));
  for (int t = 0; t < std::ssize(wave); ++t) {
    const double cycles = (hertz + 0.04) * t / array.rate;
    const double from_pulse = std::remainder(2 * cycles + 0.3, 1) / 0.02;
    wave[t] = 150 * std::sin(2 * std::numbers::pi * cycles) -
              130 * std::exp(-std::min(from_pulse * from_pulse / 2, 50.0));
  }
  add_wave(wave, pickup(0.7), 0);
}

std::string ArrayRecording::save(const std::string& dtype, double counts_per_step) const {
  Frames stored = x;
  const double unit = dtype.starts_with("float") ? 1e-6 * array.step : counts_per_step;
  for (double& value : stored.values)
    value = std::clamp(std::round(value / array.step), -8192.0, 8191.0) * unit;
  write_file("raw.bin", dtype == "int16"     ? stored.bytes<std::int16_t>()
                        : dtype == "int32"   ? stored.bytes<std::int32_t>()
                        : dtype == "float32" ? stored.bytes<float>()
                                             : stored.bytes<double>());
  std::string probe = "x,y,shank\n";
  for (const Site& site : sites) probe += fmt::format("{},{},{}\n", site.x, site.y, site.shank);
  write_file("probe.csv", probe);
  return fmt::format(" raw.bin --columns {} --rate {} --dtype {} --gain {} --probe probe.csv ",
                     channels(), array.rate, dtype, array.step / unit);
}

void ArrayRecording::save_truth(const fs::path& folder) const {
  std::vector<std::int64_t> samples;
  std::vector<std::int64_t> ids;
  for (const auto& [sample, channel] : spikes_) {
    samples.push_back(sample);
    ids.push_back(channel);
  }
  save_sorting(folder, samples, ids);
}

ArrayRecording::Score ArrayRecording::score(const fs::path& result) const {
  const Table peaks = load_table(result / "peaks.npy");
  std::vector<bool> is_true;
  is_true.reserve(peaks.size());
  for (const Numbers& peak : peaks) is_true.push_back(excused.contains(std::llround(peak[0])));
  double wanted = 0;
  double found = 0;
  for (const auto& [sample, channel] : spikes_) {
    bool is_found = false;
    const auto first = std::ranges::lower_bound(peaks, static_cast<double>(sample - at(0.0025)), {},
                                                [](const Numbers& row) { return row[0]; });
    for (auto peak = first;
         peak != peaks.end() && (*peak)[0] <= static_cast<double>(sample + at(0.0025)); ++peak) {
      if (distance(channel, static_cast<int>((*peak)[1])) <= 150)
        is_found = is_true[peak - peaks.begin()] = true;
    }
    const SampleRange near{sample - at(0.008), sample + at(0.008)};
    if (faulty.contains(channel) || std::ranges::any_of(disturbed, [&](SampleRange range) {
          return !range.within(near).empty();
        }))
      continue;
    ++wanted;
    found += is_found ? 1 : 0;
  }
  return {found / wanted, static_cast<int>(std::ranges::count(is_true, false))};
}

}  // namespace spikefront::test
