#pragma once

// Short made-up recordings from several kinds of array, with known spikes, to add faults to.

#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "cli/recordings.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::test {

struct Array {
  std::string name;
  int shanks;
  int rows;
  int columns;
  double pitch;  ///< In µm. Shanks are 400 apart.
  double rate;
  double step;   ///< In µV.
  bool is_wide;  ///< Wider than a neuron reaches.
};

const std::vector<Array>& arrays();
const Array& array_named(const std::string& name);

/// In µV: noise of about 7 after the filter, some of it shared, over offsets and a slow wave.
class ArrayRecording {
 public:
  ArrayRecording(const Array& array, unsigned seed, bool has_neurons = true);

  int channels() const { return x.columns; }
  std::int64_t samples() const { return at(seconds); }
  std::int64_t at(double time) const { return static_cast<std::int64_t>(time * array.rate); }
  double uniform(double low, double high);
  /// A value for each channel, within `spread` of 1.
  Numbers pickup(double spread);

  void add_noise(int channel, double size, std::int64_t start = 0);
  void add_wave(const Numbers& wave, const Numbers& gains, std::int64_t start);
  /// With intervals that vary by `jitter` of their mean.
  void add_neuron(int channel, double height, double hertz, double jitter = 0.9);
  /// A pulse twice in each cycle, as narrow as a spike.
  void add_buzz(double hertz, double until = seconds);

  /// Writes `raw.bin`, in counts of `dtype` or for a float in volts, and `probe.csv`. Returns the
  /// arguments that open them.
  std::string save(const std::string& dtype = "int16", double counts_per_step = 1) const;
  /// Writes the spikes as a sorting, with each neuron's channel as its id.
  void save_truth(const fs::path& folder) const;

  struct Score {
    double recall;
    int false_peaks;
  };
  /// Spikes that are `faulty` or `disturbed` need not be found.
  Score score(const fs::path& result) const;

  static constexpr double seconds = 3;

  Array array;
  std::vector<Site> sites;
  Frames x;
  std::set<int> faulty;
  std::vector<SampleRange> disturbed;
  SampleRange excused{0, 0};  ///< Peaks here are not counted as false.

 private:
  double distance(int a, int b) const;

  std::mt19937 random_;
  std::vector<std::pair<std::int64_t, int>> spikes_;
};

}  // namespace spikefront::test
