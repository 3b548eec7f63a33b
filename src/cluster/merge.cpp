// Each round tests the pairs of alike clusters that are new, and merges the most alike first.

#include "cluster/clusters.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

namespace spikefront::cluster {
namespace {

/// The squared distance of two means, over their energies, up to which they may be of one neuron.
constexpr double most_distance = 0.15;
/// A valley has less than this share of the density at the lower of its two sides.
constexpr double valley_share = 0.5;

struct Cluster {
  std::vector<Part> parts;
  Channels channels;  ///< Those that all of its spikes have features on.
  Points mean;        ///< `[components, channels]`
  int peak_channel = 0;
  bool is_new = true;
};

struct Pair {
  double distance;
  int first;
  int second;

  auto operator<=>(const Pair&) const = default;
};

Channels shared_channels(const Cluster& a, const Cluster& b) {
  Channels shared;
  std::ranges::set_intersection(a.channels, b.channels, std::back_inserter(shared));
  return shared;
}

Points features_of(const SpikeSample& sample, const std::vector<Part>& parts,
                   const Channels& channels) {
  Eigen::Index spikes = 0;
  for (const Part& part : parts) spikes += std::ssize(part.spikes);
  Points features(std::ssize(channels) * sample.components, spikes);
  for (Eigen::Index first = 0; const Part& part : parts) {
    features.middleCols(first, std::ssize(part.spikes)) = features_of(sample, part, channels);
    first += std::ssize(part.spikes);
  }
  return features;
}

void describe(const SpikeSample& sample, Cluster& cluster) {
  cluster.mean = features_of(sample, cluster.parts, cluster.channels).rowwise().mean();
  cluster.mean.resize(sample.components, std::ssize(cluster.channels));
  Eigen::Index slot = 0;
  cluster.mean.colwise().squaredNorm().maxCoeff(&slot);
  cluster.peak_channel = cluster.channels[slot];
}

/// Nothing unless each has features where the other is strongest.
std::optional<double> distance_between(const Cluster& a, const Cluster& b) {
  if (!std::ranges::binary_search(a.channels, b.peak_channel) ||
      !std::ranges::binary_search(b.channels, a.peak_channel))
    return {};
  double difference = 0;
  double energy = 0;
  for (const std::int32_t channel : shared_channels(a, b)) {
    const auto on_channel = [&](const Cluster& cluster) {
      return cluster.mean.col(std::ranges::lower_bound(cluster.channels, channel) -
                              cluster.channels.begin());
    };
    difference += (on_channel(a) - on_channel(b)).squaredNorm();
    energy += on_channel(a).squaredNorm() + on_channel(b).squaredNorm();
  }
  return difference / energy;
}

float median_of(std::span<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Whether the density along the line between them has a valley. It asks for a deep one, and not
/// for a significant one as splitting does, so that more spikes do not make more units.
bool are_parted(const SpikeSample& sample, const Cluster& a, const Cluster& b) {
  const Channels channels = shared_channels(a, b);
  const Points first = features_of(sample, a.parts, channels);
  const Points second = features_of(sample, b.parts, channels);
  Points both(first.rows(), first.cols() + second.cols());
  both << first, second;
  both = principal_components(both);
  const Eigen::VectorXf direction =
      discriminant(both.leftCols(first.cols()), both.rightCols(second.cols()));
  Eigen::ArrayXf places = both.transpose().lazyProduct(direction);
  const std::span all(places.data(), places.size());
  const float from = median_of(all.first(first.cols()));
  const float to = median_of(all.last(second.cols()));
  std::array<Eigen::Index, 7> counts{};
  const float step = (to - from) / (counts.size() - 1);
  for (float at = from; Eigen::Index& count : counts) {
    count = ((places - at).abs() < 1.5F * std::abs(step)).count();
    at += step;
  }
  return static_cast<double>(std::ranges::min(counts)) <
         valley_share * static_cast<double>(std::min(counts.front(), counts.back()));
}

/// Those with a new cluster in them, the most alike first.
std::vector<Pair> alike_pairs(const std::vector<Cluster>& clusters, std::size_t channels) {
  std::vector<std::vector<int>> peaking_on(channels);
  std::vector<Pair> pairs;
  for (int index = 0; index < std::ssize(clusters); ++index) {
    const Cluster& cluster = clusters[index];
    for (const std::int32_t channel : cluster.channels) {
      for (const int earlier : peaking_on[channel]) {
        if (!cluster.is_new && !clusters[earlier].is_new) continue;
        const std::optional<double> distance = distance_between(clusters[earlier], cluster);
        if (distance && *distance < most_distance) pairs.push_back({*distance, earlier, index});
      }
    }
    peaking_on[cluster.peak_channel].push_back(index);
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace

std::vector<std::vector<Part>> merge_parts(Context<Host>& context, const SpikeSample& sample,
                                           std::vector<Part> parts, const ShareDone& progress) {
  std::vector<Cluster> clusters;
  for (Part& part : parts) {
    const Channels& channels = sample.homes[part.home].channels;
    clusters.push_back({{std::move(part)}, channels});
  }
  while (std::ranges::any_of(clusters, &Cluster::is_new)) {
    for_each_task(context, std::ssize(clusters), [&](std::int64_t index) {
      if (clusters[index].is_new) describe(sample, clusters[index]);
    });
    const std::vector<Pair> pairs = alike_pairs(clusters, sample.homes.size());
    std::vector<char> parted(pairs.size());
    const auto test = [&](std::int64_t i) {
      parted[i] = are_parted(sample, clusters[pairs[i].first], clusters[pairs[i].second]) ? 1 : 0;
    };
    for_each_task(context, std::ssize(pairs), test, progress);
    for (Cluster& cluster : clusters) cluster.is_new = false;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      Cluster& kept = clusters[pairs[i].first];
      Cluster& taken = clusters[pairs[i].second];
      if (parted[i] != 0 || kept.is_new || taken.is_new) continue;
      kept.channels = shared_channels(kept, taken);
      std::ranges::move(std::exchange(taken.parts, {}), std::back_inserter(kept.parts));
      kept.is_new = taken.is_new = true;
    }
    std::erase_if(clusters, [](const Cluster& cluster) { return cluster.parts.empty(); });
  }
  std::vector<std::vector<Part>> merged(clusters.size());
  std::ranges::transform(clusters, merged.begin(), &Cluster::parts);
  return merged;
}

}  // namespace spikefront::cluster
