#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "spikefront/match.hpp"

namespace spikefront::run {

/// What tells a well isolated unit from the rest.
struct UnitMetrics {
  double rate = 0;        ///< In Hz.
  double amplitude = 0;   ///< The mean multiple of its template.
  double violations = 0;  ///< Its intervals under 1.5 ms, over those that chance would give.
  double presence = 0;    ///< The share of 20 equal periods in which it fires.
  double missed = 0;      ///< The estimated share of its spikes that fall under the threshold.
  bool is_clean = false;  ///< As far as its spikes tell.
};

/// Takes the spikes of a range in time order, and keeps a few sums for each unit.
class UnitTally {
 public:
  UnitTally(int units, SampleRange range, double sample_rate, double threshold);

  void add(const UnitSpike& spike);
  UnitMetrics metrics_of(int unit) const;

 private:
  static constexpr int periods = 20;

  struct Sums {
    std::int64_t spikes = 0;
    std::int64_t short_intervals = 0;
    std::int64_t latest = 0;
    double amplitudes = 0;
    double strengths = 0;
    double gains = 0;
    std::bitset<periods> present{};
  };

  SampleRange range_;
  double sample_rate_;
  double threshold_;
  std::vector<Sums> sums_;
};

}  // namespace spikefront::run
