#include "cluster/likeness.hpp"

#include "support/private_eigen.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "spikefront/parallel.hpp"

namespace spikefront::cluster {
namespace {

using Products = Eigen::Matrix<double, template_rank, template_rank>;
using Weights = Eigen::Map<const Eigen::Matrix<float, template_rank, 1>>;

constexpr double farthest = 150;  // µm
constexpr double weight_of_firing_alone = 0.01;

double spikes_at(const Firing& firing, int step) {
  const auto found = firing.find(step);
  return found == firing.end() ? 0 : found->second;
}

double spikes_about(const Firing& firing, int bin) {
  return spikes_at(firing, 2 * bin) +
         (spikes_at(firing, 2 * bin - 1) + spikes_at(firing, 2 * bin + 1)) / 2;
}

/// Of each component of `a` with each of `b`, summed over the channels.
Products products_of(const UnitTemplate& a, const UnitTemplate& b) {
  Products sum = Products::Zero();
  for (std::size_t slot = 0; slot < a.channels.size(); ++slot) {
    const auto other = std::ranges::lower_bound(b.channels, a.channels[slot]);
    if (other == b.channels.end() || *other != a.channels[slot]) continue;
    sum += (Weights(a.weights[slot].data()) *
            Weights(b.weights[other - b.channels.begin()].data()).transpose())
               .cast<double>();
  }
  return sum;
}

/// For each lag from 0 up: the products of the basis with itself, delayed by that.
std::vector<Products> overlaps_of(const UnitBank& bank) {
  const Eigen::MatrixXd basis =
      Eigen::Map<const Eigen::MatrixXf>(bank.basis.data(), bank.width, template_rank)
          .cast<double>();
  std::vector<Products> overlaps;
  overlaps.reserve(bank.width);
  for (int lag = 0; lag < bank.width; ++lag) {
    overlaps.emplace_back(basis.bottomRows(bank.width - lag)
                              .transpose()
                              .lazyProduct(basis.topRows(bank.width - lag)));
  }
  return overlaps;
}

/// For each unit, its templates at every displacement at which it or a unit near it fires.
std::vector<std::vector<UnitTemplate>> moved_templates(Context<Host>& context, const UnitBank& bank,
                                                       const std::vector<Firing>& firings) {
  std::vector<std::vector<UnitTemplate>> templates(firings.size());
  for_each_task(context, std::ssize(firings), [&](std::int64_t unit) {
    if (firings[unit].empty()) return;
    const Firing all = firing_near(bank, firings, static_cast<int>(unit));
    const double lowest = all.begin()->first * firing_step / displacement_bin;
    const double highest = all.rbegin()->first * firing_step / displacement_bin;
    templates[unit] = bank.templates_of(bank.units[unit], static_cast<int>(std::floor(lowest)),
                                        static_cast<int>(std::ceil(highest)));
  });
  return templates;
}

/// At the lag that suits best. The displacements at which both fire count most, but a step of the
/// tissue may leave none such.
Likeness likeness_of(const std::vector<std::vector<UnitTemplate>>& templates,
                     const std::vector<Firing>& firings, const std::vector<Products>& overlaps,
                     int first, int second) {
  Products products = Products::Zero();
  double energy = 0;
  for (const UnitTemplate& a : templates[first]) {
    const auto b = std::ranges::find(templates[second], a.bin, &UnitTemplate::bin);
    if (b == templates[second].end()) continue;
    const double own = spikes_about(firings[first], a.bin);
    const double others = spikes_about(firings[second], a.bin);
    const double weight = std::sqrt(own * others) + weight_of_firing_alone * (own + others);
    products += weight * products_of(a, *b);
    energy += weight * (products_of(a, a).trace() + products_of(*b, *b).trace());
  }
  const auto width = static_cast<int>(overlaps.size());
  Likeness best{first, second, 1, 0};
  for (int lag = 1 - width; energy > 0 && lag < width; ++lag) {
    const Products overlap = lag >= 0 ? overlaps[lag] : overlaps[-lag].transpose();
    const double distance = 1 - 2 * products.cwiseProduct(overlap).sum() / energy;
    if (distance < best.distance) best = {first, second, distance, -lag};
  }
  return best;
}

}  // namespace

bool are_near(const UnitBank& bank, int first, int second) {
  const SortedUnit& a = bank.units[first];
  const SortedUnit& b = bank.units[second];
  const Site& own = bank.sites[a.channel];
  const Site& other = bank.sites[b.channel];
  return own.shank == other.shank &&
         std::hypot(own.x - other.x, a.depth - b.depth, own.z - other.z) <= farthest;
}

Firing firing_near(const UnitBank& bank, const std::vector<Firing>& firings, int unit) {
  Firing all;
  for (int other = 0; other < std::ssize(firings); ++other) {
    if (!are_near(bank, unit, other)) continue;
    for (const auto& [step, spikes] : firings[other]) all[step] += spikes;
  }
  return all;
}

double taking_turns(const Firing& first, const Firing& second, const Firing& all) {
  const auto total = [](const Firing& firing) {
    double sum = 0;
    for (const auto& [step, spikes] : firing) sum += spikes;
    return sum;
  };
  double together = 0;
  for (const auto& [step, spikes] : all)
    together += spikes_at(first, step) * spikes_at(second, step) / spikes;
  return std::max(1 - together * total(all) / (total(first) * total(second)), 0.0);
}

std::vector<Likeness> alike_units(Context<Host>& context, const UnitBank& bank,
                                  const std::vector<Firing>& firings, double most_distance) {
  const std::vector<Products> overlaps = overlaps_of(bank);
  const auto templates = moved_templates(context, bank, firings);
  std::vector<std::vector<Likeness>> by_unit(firings.size());
  for_each_task(context, std::ssize(firings), [&](std::int64_t task) {
    const auto first = static_cast<int>(task);
    for (int second = first + 1; second < std::ssize(firings); ++second) {
      if (firings[first].empty() || firings[second].empty() || !are_near(bank, first, second))
        continue;
      const Likeness likeness = likeness_of(templates, firings, overlaps, first, second);
      if (likeness.distance < most_distance) by_unit[first].push_back(likeness);
    }
  });
  std::vector<Likeness> all;
  for (const std::vector<Likeness>& own : by_unit) all.insert(all.end(), own.begin(), own.end());
  std::ranges::sort(all, {}, [](const Likeness& pair) {
    return std::tuple(pair.distance, pair.first, pair.second);
  });
  return all;
}

}  // namespace spikefront::cluster
