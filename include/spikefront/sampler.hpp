#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/list.hpp"
#include "spikefront/core/spike_sample.hpp"
#include "spikefront/features.hpp"

namespace spikefront {

struct SamplerOptions {
  double radius = 100;     ///< Features are taken on the channels within so many µm of the home,
  int most_channels = 32;  ///< or on so many of the nearest of them.
  /// The most spikes of one home. When it has so many, every other one is dropped, and later ones
  /// are taken half as often. So those that stay are spread evenly among all.
  int most_spikes = 8192;
};

/// Gathers the features of detected spikes for clustering, in memory that does not grow with the
/// recording. They are worked out where the traces are, and only for the spikes that are kept.
///
///     SpikeSampler sampler(context, sites, basis);
///     const auto [spikes, traces] = detector.push(context, chunk);
///     sampler.add(context, traces, spikes);
template <class Space>
class SpikeSampler {
 public:
  /// `sites` has one for each channel. Waits.
  SpikeSampler(Context<Space>& context, const std::vector<Site>& sites,
               const Basis<std::vector<float>>& basis, const SamplerOptions& options = {});

  /// Takes the next spikes, which are ordered by time. Each one's channel is its home. A spike
  /// whose features are not finite is passed over. Waits.
  void add(Context<Space>& context, Traces<const float, Space> traces,
           detail::Given<ListRef<float, Space>> spikes);

  const SpikeSample& sample() const& SPIKEFRONT_BORROWS { return sample_; }
  [[nodiscard]] SpikeSample sample() && { return std::move(sample_); }

 private:
  /// Of each home: the spikes that it has had, and every how many of them are kept.
  struct Pace {
    std::int64_t seen = 0;
    std::int64_t stride = 1;
  };

  /// Leaves the features of some spikes in `fetched_`. Waits.
  void fetch_features(Context<Space>& context, Traces<const float, Space> traces,
                      const std::vector<Entry<float>>& spikes);
  void keep(const Entry<float>& spike, std::int64_t number, const float* features);

  SpikeSample sample_;
  int most_spikes_;
  std::vector<Pace> paces_;
  ChannelTable<Space> table_;
  Basis<Buffer<float, Space>> basis_;
  List<float, Space> chosen_;
  Buffer<float, Space> features_;
  Buffer<float, Host> fetched_;  ///< The features, in memory that a GPU writes directly.
};

}  // namespace spikefront
