#include "support/matching.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace spikefront::test {
namespace {

void sort_by_time(UnitSpikes& spikes) {
  std::ranges::sort(spikes, {}, [](const UnitSpike& s) { return std::pair(s.sample, s.channel); });
}

}  // namespace

namespace oracle {
namespace {

/// The values of each channel that has any.
using Waveform = std::map<int, std::vector<double>>;

Waveform waveform_at(const UnitBank& bank, int unit, double displacement) {
  Waveform sum;
  for (const UnitTemplate& each : bank.units[unit].templates) {
    const double share = 1 - std::abs(displacement / 10 - each.bin);
    for (std::size_t slot = 0; share > 0 && slot < each.channels.size(); ++slot) {
      std::vector<double>& values = sum[each.channels[slot]];
      values.resize(bank.width);
      for (int i = 0; i < std::ssize(bank.basis); ++i)
        values[i % bank.width] += share * each.weights[slot][i / bank.width] * bank.basis[i];
    }
  }
  return sum;
}

double correlation(const Waveform& a, const Waveform& b, int lag) {
  double sum = 0;
  for (const auto& [channel, values] : a) {
    const auto other = b.find(channel);
    for (int j = std::max(0, -lag); other != b.end() && std::max(j, j + lag) < std::ssize(values);
         ++j)
      sum += values[j] * other->second[j + lag];
  }
  return sum;
}

class Pursuit {
 public:
  Pursuit(const UnitBank& bank, const MatchOptions& options, std::int64_t first_sample)
      : bank_(bank), options_(options), first_sample_(first_sample) {}

  int samples_in(double ms) const {
    return std::max(static_cast<int>(std::lround(ms * bank_.sample_rate / 1000)), 15);
  }

  void add(const UnitSpikes& spikes, double sign, Signals& x, std::int64_t margin) {
    for (const auto& [sample, unit, fit] : spikes) {
      for (const auto& [channel, values] : waveform(unit, sample)) {
        for (int j = 0; j < bank_.width; ++j) {
          const std::int64_t t = sample - first_sample_ - bank_.before + j + margin;
          if (t >= 0 && t < x.samples) x(channel, t) += sign * fit.amplitude * values[j];
        }
      }
    }
  }

  /// Of traces with a margin of a template's width to either side.
  UnitSpikes winners(const Signals& x, SampleRange range) {
    struct Scored {
      UnitSpike spike;
      double gain;
    };
    std::vector<Scored> candidates;
    for (int unit = 0; unit < std::ssize(bank_.units); ++unit) {
      for (std::int64_t t = range.start; t < range.stop; ++t) {
        double s = 0;
        double n = 0;
        for (const auto& [channel, values] : waveform(unit, t)) {
          for (int j = 0; j < bank_.width; ++j) {
            s += values[j] * x(channel, t - first_sample_ - bank_.before + j + bank_.width);
            n += values[j] * values[j];
          }
        }
        const double a = (s + 100) / (n + 100);
        const double gain = 2 * a * s - a * a * n - 100 * (a - 1) * (a - 1);
        if (s > 0 && gain > options_.threshold * options_.threshold)
          candidates.push_back(
              {{t, unit, {static_cast<float>(a), static_cast<float>(gain)}}, gain});
      }
    }
    const auto rank = [](const Scored& c) {
      return std::tuple(-c.gain, c.spike.sample, c.spike.channel);
    };
    UnitSpikes won;
    for (const Scored& own : candidates) {
      const auto beats = [&](const Scored& other) {
        return std::abs(other.spike.sample - own.spike.sample) <= samples_in(1) &&
               rank(other) < rank(own) && compete(own.spike.channel, other.spike.channel);
      };
      if (std::ranges::none_of(candidates, beats)) won.push_back(own.spike);
    }
    return won;
  }

  void report(const UnitSpikes& spikes, UnitSpikes& reported) const {
    for (const UnitSpike& spike : spikes) {
      const auto hides = [&](const UnitSpike& earlier) {
        return earlier.channel == spike.channel &&
               std::abs(earlier.sample - spike.sample) <= samples_in(0.5);
      };
      if (std::ranges::none_of(reported, hides)) reported.push_back(spike);
    }
  }

  Signals with_margins(const Signals& x) const {
    Signals padded(x.channels, x.samples + std::int64_t{2} * bank_.width);
    for (int c = 0; c < x.channels; ++c) {
      for (std::int64_t t = 0; t < x.samples; ++t)
        padded(c, t + bank_.width) = std::abs(x(c, t)) <= 1e9 ? x(c, t) : 0;
    }
    return padded;
  }

 private:
  const Waveform& waveform(int unit, std::int64_t sample) {
    const double length = 512 * std::max(std::round(bank_.sample_rate / 1024), 1.0);
    const double step = std::floor(static_cast<double>(sample) / length);
    const auto [entry, is_new] = waveforms_.try_emplace({unit, step});
    if (is_new) {
      const auto drift = options_.motion.find(bank_.sites[bank_.units[unit].channel].shank);
      const double time = (step + 0.5) * length / bank_.sample_rate;
      entry->second = waveform_at(
          bank_, unit,
          drift == options_.motion.end() ? 0 : drift->second.at(time, bank_.units[unit].depth));
    }
    return entry->second;
  }

  bool compete(int a, int b) {
    const auto [entry, is_new] = competing_.try_emplace(std::minmax(a, b), a == b);
    if (!is_new) return entry->second;
    for (const UnitTemplate& each : bank_.units[a].templates) {
      const Waveform own = waveform_at(bank_, a, 10.0 * each.bin);
      const Waveform other = waveform_at(bank_, b, 10.0 * each.bin);
      const double least =
          0.05 * std::sqrt(correlation(own, own, 0) * correlation(other, other, 0));
      for (int lag = 1 - bank_.width; lag < bank_.width; ++lag)
        entry->second = entry->second || std::abs(correlation(own, other, lag)) > least;
    }
    return entry->second;
  }

  const UnitBank& bank_;
  const MatchOptions& options_;
  std::int64_t first_sample_;
  std::map<std::pair<int, double>, Waveform> waveforms_;
  std::map<std::pair<int, int>, bool> competing_;
};

}  // namespace

void subtract_spikes(const UnitBank& bank, const Motion& motion, const UnitSpikes& spikes,
                     Signals& x, std::int64_t first_sample, double sign) {
  const MatchOptions options{.motion = motion};
  Pursuit(bank, options, first_sample).add(spikes, sign, x, 0);
}

UnitSpikes match(const UnitBank& bank, const MatchOptions& options, Signals x,
                 std::int64_t first_sample) {
  Pursuit pursuit(bank, options, first_sample);
  const SampleRange all{first_sample, first_sample + x.samples};
  x = pursuit.with_margins(x);
  UnitSpikes reported;
  for (int round = 0; round < options.rounds.value_or(5); ++round) {
    const UnitSpikes won = pursuit.winners(x, all);
    pursuit.report(won, reported);
    pursuit.add(won, -1, x, bank.width);
  }
  sort_by_time(reported);
  return reported;
}

UnitSpikes match_live(const UnitBank& bank, const MatchOptions& options, Signals x,
                      std::int64_t first_sample) {
  Pursuit pursuit(bank, options, first_sample);
  const SampleRange all{first_sample, first_sample + x.samples};
  const std::int64_t tick = std::lround(bank.sample_rate / 2000);
  x = pursuit.with_margins(x);
  UnitSpikes reported;
  for (std::int64_t now = all.start / tick * tick - (bank.width - bank.before - 1);
       now < all.stop + 2 * tick; now += tick) {
    UnitSpikes unsettled;
    for (int round = 0; round < options.rounds.value_or(3); ++round) {
      const UnitSpikes won = pursuit.winners(x, SampleRange{now - 2 * tick, now}.within(all));
      if (won.empty()) break;
      pursuit.add(won, -1, x, bank.width);
      for (const UnitSpike& spike : won)
        spike.sample < now - tick ? pursuit.report({spike}, reported) : unsettled.push_back(spike);
    }
    pursuit.add(unsettled, 1, x, bank.width);
  }
  sort_by_time(reported);
  return reported;
}

}  // namespace oracle

Firing firing(Random& random, const UnitBank& bank, std::int64_t samples, int interval,
              const Motion& motion, double noise) {
  Firing made{random.signals(bank.channels(), samples, Distribution::gaussian), {}};
  for (double& value : made.traces.values) value *= noise / 10;
  const auto pause = static_cast<int>(bank.sample_rate * 3e-3);
  for (int unit = 0; unit < std::ssize(bank.units); ++unit) {
    for (std::int64_t t = random.index(interval); t < samples;
         t += random.integer(pause, 2 * interval - pause))
      made.spikes.push_back({t, unit, {static_cast<float>(random.uniform(0.85, 1.15))}});
  }
  sort_by_time(made.spikes);
  oracle::subtract_spikes(bank, motion, made.spikes, made.traces, 0, 1);
  for (double& value : made.traces.values) value = static_cast<float>(value);
  return made;
}

double recall(const UnitSpikes& found, const UnitSpikes& truth, int slack) {
  const auto is_found = [&](const UnitSpike& spike) {
    return std::any_of(
        std::ranges::lower_bound(found, spike.sample - slack, {}, &UnitSpike::sample),
        std::ranges::upper_bound(found, spike.sample + slack, {}, &UnitSpike::sample),
        [&](const UnitSpike& other) { return other.channel == spike.channel; });
  };
  return static_cast<double>(std::ranges::count_if(truth, is_found)) /
         static_cast<double>(truth.size());
}

testing::AssertionResult agree(const UnitSpikes& actual, const UnitSpikes& expected) {
  const auto [a, b] =
      std::ranges::mismatch(actual, expected, [](const UnitSpike& x, const UnitSpike& y) {
        return x.sample == y.sample && x.channel == y.channel &&
               std::abs(x.value.amplitude - y.value.amplitude) < 1e-4 * y.value.amplitude &&
               std::abs(x.value.gain - y.value.gain) < 1e-4 * (y.value.gain + 100);
      });
  if (a == actual.end() && b == expected.end()) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure() << actual.size() << " spikes for " << expected.size();
  const auto show = [&](const char* name, const UnitSpike& spike) {
    failure << name << "unit " << spike.channel << " at " << spike.sample << " with "
            << spike.value.amplitude << ", " << spike.value.gain;
  };
  if (a != actual.end()) show("; there is ", *a);
  if (b != expected.end()) show("; there should be ", *b);
  return failure;
}

}  // namespace spikefront::test
