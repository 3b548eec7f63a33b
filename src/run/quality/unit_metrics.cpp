#include "run/quality/unit_metrics.hpp"

#include <cmath>
#include <numbers>

namespace spikefront::run {
namespace {

constexpr double refractory_seconds = 1.5e-3;
constexpr double least_clean_strength = 1.5;  // In thresholds.
constexpr double most_clean_violations = 0.2;
constexpr std::int64_t least_clean_spikes = 30;

double share_below(double deviations) { return std::erfc(-deviations / std::numbers::sqrt2) / 2; }

/// The share of a Gaussian that a cut has taken, up to a half, if the mean of what is left lies so
/// many of its own deviations above the cut.
double share_cut_off(double clearance) {
  double low = -8;
  double high = 0;
  for (int step = 0; step < 40; ++step) {
    const double cut = (low + high) / 2;
    const double mean =
        std::exp(-cut * cut / 2) / std::sqrt(2 * std::numbers::pi) / (1 - share_below(cut));
    ((mean - cut) / std::sqrt(1 + cut * mean - mean * mean) > clearance ? low : high) = cut;
  }
  return share_below(low);
}

}  // namespace

UnitTally::UnitTally(int units, SampleRange range, double sample_rate, double threshold)
    : range_(range), sample_rate_(sample_rate), threshold_(threshold), sums_(units) {}

void UnitTally::add(const UnitSpike& spike) {
  Sums& sums = sums_.at(spike.channel);
  const auto interval = static_cast<double>(spike.sample - sums.latest);
  if (sums.spikes++ > 0 && interval < refractory_seconds * sample_rate_) ++sums.short_intervals;
  sums.latest = spike.sample;
  sums.amplitudes += spike.value.amplitude;
  sums.strengths += std::sqrt(double{spike.value.gain});
  sums.gains += spike.value.gain;
  sums.present.set((spike.sample - range_.start) * periods / range_.size());
}

UnitMetrics UnitTally::metrics_of(int unit) const {
  const Sums& sums = sums_.at(unit);
  if (sums.spikes == 0) return {};
  const auto spikes = static_cast<double>(sums.spikes);
  const auto short_intervals = static_cast<double>(sums.short_intervals);
  const double rate = spikes * sample_rate_ / static_cast<double>(range_.size());
  const double strength = sums.strengths / spikes;  // What the threshold applies to.
  const double variance = sums.gains / spikes - strength * strength;
  const double by_chance = spikes * rate * refractory_seconds;
  return {.rate = rate,
          .amplitude = sums.amplitudes / spikes,
          .violations = short_intervals / by_chance,
          .presence = static_cast<double>(sums.present.count()) / periods,
          .missed = variance > 0 ? share_cut_off((strength - threshold_) / std::sqrt(variance)) : 0,
          .is_clean = sums.spikes >= least_clean_spikes &&
                      strength > least_clean_strength * threshold_ &&
                      short_intervals <= most_clean_violations * by_chance + 1};
}

}  // namespace spikefront::run
