// Groups the channels into patches whose rings have few inputs in all.

#include "spikefront/detail/local_reference.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace spikefront::detail {
namespace {

class PatchMaker {
 public:
  explicit PatchMaker(const ChannelRows& rings)
      : rings_(rings),
        holders_(rings.size()),
        is_placed_(rings.size()),
        shared_(rings.size()),
        input_index_(rings.size(), -1) {
    for (int channel = 0; channel < rings.size(); ++channel) {
      if (rings[channel].empty()) ringless_.push_back(channel);
      for (const std::int32_t member : rings[channel]) holders_[member].push_back(channel);
    }
  }

  std::vector<RingPatch> patches() {
    std::vector<RingPatch> patches;
    for (int seed = 0; seed < rings_.size(); ++seed) {
      if (!is_placed_[seed]) patches.push_back(patch_about(seed));
    }
    return patches;
  }

 private:
  /// The channels with no patch yet whose rings meet the seed's, from the one that shares most.
  std::vector<std::int32_t> companions_of(int seed) {
    if (rings_[seed].empty()) return ringless_;
    std::vector<std::int32_t> companions;
    for (const std::int32_t member : rings_[seed]) {
      for (const std::int32_t channel : holders_[member]) {
        if (!is_placed_[channel] && shared_[channel]++ == 0) companions.push_back(channel);
      }
    }
    std::ranges::sort(companions, {},
                      [&](int channel) { return std::pair(-shared_[channel], channel); });
    for (const std::int32_t channel : companions) shared_[channel] = 0;
    return companions;
  }

  RingPatch patch_about(int seed) {
    RingPatch patch{};
    std::ranges::fill(patch.channels, -1);
    std::ranges::fill(patch.inputs, -1);
    int channels = 0;
    int inputs = 0;
    const auto add_if_it_fits = [&](int channel) {
      if (is_placed_[channel] || channels == RingPatch::most_channels) return;
      const auto is_new = [&](int member) { return input_index_[member] < 0; };
      if (inputs + std::ranges::count_if(rings_[channel], is_new) > RingPatch::most_inputs) return;
      for (const std::int32_t member : rings_[channel]) {
        if (is_new(member)) patch.inputs[input_index_[member] = inputs++] = member;
        const int index = input_index_[member];
        patch.holders[index] |= 1U << channels;
        patch.members[index / 32][channels] |= 1U << index % 32;
      }
      patch.channels[channels++] = channel;
      is_placed_[channel] = true;
    };
    add_if_it_fits(seed);
    std::ranges::for_each(companions_of(seed), add_if_it_fits);
    for (const std::int32_t input : std::span(patch.inputs, inputs)) input_index_[input] = -1;
    return patch;
  }

  const ChannelRows& rings_;
  std::vector<std::vector<std::int32_t>> holders_;  ///< For each channel, whose rings have it.
  std::vector<std::int32_t> ringless_;
  std::vector<bool> is_placed_;
  std::vector<int> shared_;       ///< Members that a ring has in common with the seed's.
  std::vector<int> input_index_;  ///< In the patch that is being made.
};

}  // namespace

std::vector<RingPatch> patches_of(const ChannelRows& rings) {
  const int longest = rings.longest_row();
  if (longest <= longest_sorted_ring || longest > RingPatch::most_inputs) return {};
  return PatchMaker(rings).patches();
}

int most_inputs_of(const std::vector<RingPatch>& patches) {
  std::ptrdiff_t most = 0;
  for (const RingPatch& patch : patches)
    most = std::max(most, std::ranges::find(patch.inputs, -1) - patch.inputs);
  return static_cast<int>(most);
}

}  // namespace spikefront::detail
