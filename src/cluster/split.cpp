#include "cluster/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace spikefront::cluster {
namespace {

constexpr double split_radius = 70;  // µm
constexpr int least_to_split = 40;
constexpr int least_part = 15;

Channels channels_near(const SpikeSample& sample, int home) {
  const Site& centre = sample.sites[home];
  Channels near = sample.homes[home].channels;
  std::erase_if(near, [&](int channel) {
    const Site& site = sample.sites[channel];
    return std::hypot(site.x - centre.x, site.y - centre.y, site.z - centre.z) > split_radius;
  });
  return near;
}

/// A recording that plays in a loop has copies of its spikes, which would pass for tight clusters.
/// Noise keeps any others apart, so a few spikes show whether there are such.
Members without_copies(const Points& features) {
  constexpr int probes = 8;
  const float nearest = 0.02F * static_cast<float>(features.rows());
  const auto copies_of = [&](Eigen::Index spike) {
    return [&, spike](int other) {
      return (features.col(other) - features.col(spike)).squaredNorm() < nearest;
    };
  };
  Members all(features.cols());
  std::iota(all.begin(), all.end(), 0);
  int copied = 0;
  for (int probe = 0; probe < probes; ++probe)
    copied += std::ranges::count_if(all, copies_of(probe * features.cols() / probes)) > 1 ? 1 : 0;
  if (2 * copied < probes) return all;
  Members distinct;
  for (const int spike : all) {
    if (std::ranges::none_of(distinct, copies_of(spike))) distinct.push_back(spike);
  }
  return distinct;
}

/// Each part gets components of its own, in which smaller differences show.
std::vector<Part> split_home(const SpikeSample& sample, int home) {
  const Channels channels = channels_near(sample, home);
  std::vector<Part> pending{{home, Members(sample.homes[home].samples.size())}};
  std::iota(pending.front().spikes.begin(), pending.front().spikes.end(), 0);
  pending.front().spikes = without_copies(features_of(sample, pending.front(), channels));
  std::vector<Part> whole;
  while (!pending.empty()) {
    Part part = std::move(pending.back());
    pending.pop_back();
    if (std::ssize(part.spikes) < least_part) continue;
    std::vector<Members> pieces;
    if (std::ssize(part.spikes) >= least_to_split)
      pieces = unimodal_parts(principal_components(features_of(sample, part, channels)));
    if (pieces.size() <= 1) {
      whole.push_back(std::move(part));
      continue;
    }
    for (Members& piece : pieces) {
      for (int& spike : piece) spike = part.spikes[spike];
      pending.push_back({home, std::move(piece)});
    }
  }
  return whole;
}

}  // namespace

Points features_of(const SpikeSample& sample, const Part& part, const Channels& channels) {
  const HomeSpikes& home = sample.homes[part.home];
  const Eigen::Map<const Points> all(home.features.data(),
                                     std::ssize(home.channels) * sample.components,
                                     std::ssize(home.samples));
  std::vector<Eigen::Index> rows;
  for (const std::int32_t channel : channels) {
    const auto slot = std::ranges::lower_bound(home.channels, channel) - home.channels.begin();
    for (int k = 0; k < sample.components; ++k) rows.push_back(slot * sample.components + k);
  }
  return all(rows, part.spikes);
}

std::vector<Part> split_homes(Context<Host>& context, const SpikeSample& sample,
                              const ShareDone& progress) {
  std::vector<int> busiest(sample.homes.size());
  std::iota(busiest.begin(), busiest.end(), 0);
  std::ranges::sort(busiest, std::greater{},
                    [&](int home) { return sample.homes[home].samples.size(); });
  std::vector<std::vector<Part>> by_home(busiest.size());
  for_each_task(
      context, std::ssize(busiest),
      [&](std::int64_t task) { by_home[busiest[task]] = split_home(sample, busiest[task]); },
      progress);
  std::vector<Part> parts;
  for (std::vector<Part>& own : by_home) std::ranges::move(own, std::back_inserter(parts));
  return parts;
}

}  // namespace spikefront::cluster
