// Drift, or a peak that falls on either of two troughs, can leave one neuron with several clusters.
// Their templates then share its spikes among them, and never fire together.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "cluster/likeness.hpp"
#include "spikefront/cluster.hpp"

namespace spikefront {
namespace {

using detail::require;
using Train = std::vector<std::int64_t>;

/// A smaller multiple of a template is most often a smaller neuron, or what a spike has left over.
constexpr float least_amplitude = 0.65F;
/// Templates that are nearer than this may be of one neuron.
constexpr double alike_distance = 0.1;
/// Or than this, if the units take turns as the tissue moves. That speaks for one neuron, and each
/// template is only a guess where the other fires.
constexpr double turns_distance = 0.5;
constexpr double refractory_ms = 1.5;
/// Of the pairs of spikes within that time that two neurons would have.
constexpr double most_violations = 0.3;
constexpr double longest_echo_ms = 3;
constexpr double echo_jitter_ms = 0.4;
constexpr std::size_t least_matched = 15;

struct Unit {
  Train train;
  double strengths = 0;  ///< The sum of the roots of its spikes' gains.
  int root;              ///< The unit that has its spikes now.
  int lag = 0;           ///< What has been added to them.

  double strength() const { return strengths / static_cast<double>(train.size()); }
};

/// For each lag from `-reach` to `reach`, the pairs of spikes with the second's that much later.
std::vector<std::int64_t> correlogram(const Train& first, const Train& second, int reach) {
  std::vector<std::int64_t> pairs(2 * reach + 1);
  auto from = second.begin();
  for (const std::int64_t sample : first) {
    while (from != second.end() && *from < sample - reach) ++from;
    for (auto other = from; other != second.end() && *other <= sample + reach; ++other)
      ++pairs[*other - sample + reach];
  }
  return pairs;
}

class Joiner {
 public:
  Joiner(Context<Host>& context, const UnitBank& bank, std::span<const UnitSpike> spikes,
         const Motion& motion)
      : bank_(bank),
        samples_(spikes.empty() ? 1 : spikes.back().sample - spikes.front().sample + 1),
        firings_(bank.units.size()) {
    require(std::ranges::is_sorted(spikes, {}, &UnitSpike::sample),
            "spikes must be ordered by time");
    for (int index = 0; index < std::ssize(bank.units); ++index) units_.push_back({.root = index});
    for (const auto& [sample, index, fit] : spikes) {
      require(index >= 0 && index < std::ssize(units_),
              "a spike is of unit {}, but the bank has {}", index, units_.size());
      if (fit.amplitude < least_amplitude) continue;
      units_[index].train.push_back(sample);
      units_[index].strengths += std::sqrt(fit.gain);
    }
    for_each_task(context, std::ssize(units_), [&](std::int64_t index) {
      const SortedUnit& unit = bank.units[index];
      const auto drift = motion.find(bank.sites[unit.channel].shank);
      for (const std::int64_t sample : units_[index].train) {
        const double seconds = static_cast<double>(sample) / bank.sample_rate;
        const double moved = drift == motion.end() ? 0 : drift->second.at(seconds, unit.depth);
        ++firings_[index][static_cast<int>(std::lround(moved / cluster::firing_step))];
      }
    });
  }

  SpikeTrains neurons(Context<Host>& context) {
    for (const cluster::Likeness& pair :
         cluster::alike_units(context, bank_, firings_, turns_distance))
      join(pair);
    std::vector<char> is_kept(units_.size());
    for_each_task(context, std::ssize(units_), [&](std::int64_t index) {
      const bool has_enough = units_[index].train.size() >= least_matched;
      is_kept[index] = has_enough && !is_echo(static_cast<int>(index)) ? 1 : 0;
    });
    std::vector<int> order(units_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int index) {
      const SortedUnit& unit = bank_.units[index];
      return std::tuple(bank_.sites[unit.channel].shank, unit.depth, index);
    });
    SpikeTrains trains;
    for (const int index : order) {
      if (is_kept[index] != 0) trains.push_back(std::move(units_[index].train));
    }
    return trains;
  }

 private:
  int samples_in(double ms) const {
    return static_cast<int>(std::lround(ms * bank_.sample_rate / 1000));
  }

  bool keep_refractory_period(const Train& first, const Train& second) const {
    const std::vector<std::int64_t> pairs = correlogram(first, second, samples_in(refractory_ms));
    const double by_chance = static_cast<double>(first.size() * pairs.size()) *
                             static_cast<double>(second.size()) / static_cast<double>(samples_);
    return std::reduce(pairs.begin(), pairs.end(), 0.0) <= most_violations * by_chance;
  }

  /// The unit with more spikes keeps its timing.
  void join(const cluster::Likeness& pair) {
    int kept = units_[pair.first].root;
    int taken = units_[pair.second].root;
    if (kept == taken) return;
    const auto turns = [&] {
      return cluster::taking_turns(firings_[kept], firings_[taken],
                                   cluster::firing_near(bank_, firings_, kept));
    };
    if (pair.distance > alike_distance &&
        pair.distance > std::lerp(alike_distance, turns_distance, turns()))
      return;
    int lag = units_[pair.first].lag + pair.lag - units_[pair.second].lag;
    if (units_[kept].train.size() < units_[taken].train.size()) {
      std::swap(kept, taken);
      lag = -lag;
    }
    Train moved = units_[taken].train;
    for (std::int64_t& sample : moved) sample += lag;
    if (!keep_refractory_period(units_[kept].train, moved)) return;
    Train both;
    std::ranges::merge(units_[kept].train, moved, std::back_inserter(both));
    units_[kept].train = std::move(both);
    units_[kept].strengths += units_[taken].strengths;
    units_[taken].train.clear();
    for (const auto& [step, spikes] : std::exchange(firings_[taken], {}))
      firings_[kept][step] += spikes;
    for (Unit& unit : units_) {
      if (unit.root != taken) continue;
      unit.root = kept;
      unit.lag += lag;
    }
  }

  /// Whether most of its spikes come at one lag from those of a stronger unit nearby. It is then
  /// the part of that one's waveform that a template is too short for. No two neurons keep such
  /// exact time.
  bool is_echo(int index) const {
    const Unit& unit = units_[index];
    const int jitter = samples_in(echo_jitter_ms) + 1;
    for (int other = 0; other < std::ssize(units_); ++other) {
      const Unit& source = units_[other];
      if (source.train.empty() || source.strength() <= unit.strength() ||
          !cluster::are_near(bank_, index, other))
        continue;
      const auto pairs = correlogram(source.train, unit.train, samples_in(longest_echo_ms));
      for (auto first = pairs.begin(); pairs.end() - first >= jitter; ++first) {
        if (2 * std::reduce(first, first + jitter) > std::ssize(unit.train)) return true;
      }
    }
    return false;
  }

  const UnitBank& bank_;
  std::int64_t samples_;
  std::vector<cluster::Firing> firings_;
  std::vector<Unit> units_;
};

}  // namespace

SpikeTrains join_units(Context<Host>& context, const UnitBank& bank,
                       std::span<const UnitSpike> spikes, const Motion& motion) {
  bank.check();
  return Joiner(context, bank, spikes, stepped_at({}, bank.sample_rate, motion)).neurons(context);
}

}  // namespace spikefront
