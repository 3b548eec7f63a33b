// A spike sorter with a clustering of its own. `sorter RECORDING FOLDER` writes what phy opens. The
// library cleans the recording, follows its drift, and extracts the features. Afterwards it learns
// the clusters' templates, matches them, and joins those that are of one neuron.

#include <fmt/core.h>

#include <Eigen/Core>
#include <spikefront/run/sort.hpp>

namespace sf = spikefront;

/// As plain as can be: each spike goes to the first cluster of its home whose mean is near, or else
/// starts a new one. Yours goes here.
sf::SpikeTrains cluster(const sf::SpikeSample& sample) {
  sf::SpikeTrains all;
  for (const sf::HomeSpikes& home : sample.homes) {
    const Eigen::Map<const Eigen::MatrixXf> features(home.features.data(),
                                                     std::ssize(home.channels) * sample.components,
                                                     std::ssize(home.samples));
    std::vector<Eigen::VectorXf> means;
    sf::SpikeTrains trains;
    for (Eigen::Index spike = 0; spike < features.cols(); ++spike) {
      const auto own = features.col(spike);
      // The traces are whitened, so noise adds about the same to every feature.
      const float reach = 5 * float(own.size()) + 0.1F * own.squaredNorm();
      std::size_t k = 0;
      while (k < means.size() && (means[k] - own).squaredNorm() > reach) ++k;
      if (k == means.size()) means.emplace_back(own), trains.emplace_back();
      trains[k].push_back(home.samples[spike]);
      means[k] += (own - means[k]) / float(trains[k].size());
    }
    all.insert(all.end(), trains.begin(), trains.end());
  }
  return all;
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("give a recording, and a folder for the result");
  const sf::run::Observer observer{.warning = [](auto text) { fmt::print(stderr, "{}\n", text); }};
  sf::run::SortPlan plan = sf::run::plan_sort({argv[1]}, {}, observer);
  plan.clustering = cluster;
  const sf::run::Summary summary = sf::run::sort(plan, {argv[2]}, observer);
  fmt::print("{} units, with {} spikes\n", summary.units, summary.count);
} catch (const std::exception& error) {
  fmt::print(stderr, "sorter: {}\n", error.what());
  return 1;
}
