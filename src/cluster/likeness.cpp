#include "cluster/likeness.hpp"

#include "support/private_eigen.hpp"

#include <algorithm>
#include <cmath>

#include "spikefront/parallel.hpp"

namespace spikefront::cluster {
namespace {

using Products = Eigen::Matrix<double, template_rank, template_rank>;
using Weights = Eigen::Map<const Eigen::Matrix<float, template_rank, 1>>;

constexpr double farthest = 150;  // µm
constexpr double most_template_distance = 0.1;
/// More for units that take turns as the tissue moves. That speaks for one neuron, and they can be
/// compared only at the edges of what each has learnt.
constexpr double distance_for_taking_turns = 0.15;

double spikes_at(const Firing& firing, int step) {
  const auto found = firing.find(step);
  return found == firing.end() ? 0 : found->second;
}

double spikes_about(const Firing& firing, int bin) {
  return spikes_at(firing, 2 * bin) +
         (spikes_at(firing, 2 * bin - 1) + spikes_at(firing, 2 * bin + 1)) / 2;
}

/// From 0, if both fire at the same displacements, to 1 if they never do.
double taking_turns(const Firing& first, const Firing& second) {
  const auto total = [](const Firing& firing) {
    double sum = 0;
    for (const auto& [step, spikes] : firing) sum += spikes;
    return sum;
  };
  const double of_first = total(first);
  const double of_second = total(second);
  double shared = 0;
  for (const auto& [step, spikes] : first)
    shared += std::min(spikes / of_first, spikes_at(second, step) / of_second);
  return 1 - shared;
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
  for (int lag = 0; lag < bank.width; ++lag) {
    overlaps.emplace_back(basis.bottomRows(bank.width - lag)
                              .transpose()
                              .lazyProduct(basis.topRows(bank.width - lag)));
  }
  return overlaps;
}

/// At the displacements at which both fire, and at the lag that suits best.
Likeness likeness_of(const UnitBank& bank, const std::vector<Firing>& firings,
                     const std::vector<Products>& overlaps, int first, int second) {
  Products products = Products::Zero();
  double energy = 0;
  const std::vector<UnitTemplate>& others = bank.units[second].templates;
  for (const UnitTemplate& a : bank.units[first].templates) {
    const auto b = std::ranges::find(others, a.bin, &UnitTemplate::bin);
    if (b == others.end()) continue;
    const double weight =
        std::sqrt(spikes_about(firings[first], a.bin) * spikes_about(firings[second], a.bin));
    products += weight * products_of(a, *b);
    energy += weight * (products_of(a, a).trace() + products_of(*b, *b).trace());
  }
  Likeness best{first, second, 1, 0};
  for (int lag = 1 - bank.width; energy > 0 && lag < bank.width; ++lag) {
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

std::vector<Likeness> alike_units(Context<Host>& context, const UnitBank& bank,
                                  const std::vector<Firing>& firings) {
  const std::vector<Products> overlaps = overlaps_of(bank);
  std::vector<std::vector<Likeness>> by_unit(firings.size());
  for_each_task(context, std::ssize(firings), [&](std::int64_t task) {
    const auto first = static_cast<int>(task);
    for (int second = first + 1; second < std::ssize(firings); ++second) {
      if (firings[first].empty() || firings[second].empty() || !are_near(bank, first, second))
        continue;
      const Likeness likeness = likeness_of(bank, firings, overlaps, first, second);
      const double more = distance_for_taking_turns * taking_turns(firings[first], firings[second]);
      if (likeness.distance < most_template_distance + more) by_unit[first].push_back(likeness);
    }
  });
  std::vector<Likeness> all;
  for (const std::vector<Likeness>& own : by_unit) all.insert(all.end(), own.begin(), own.end());
  std::ranges::stable_sort(all, {}, &Likeness::distance);
  return all;
}

}  // namespace spikefront::cluster
