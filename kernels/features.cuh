#pragma once

// A thread takes one slot of one spike, and keeps the sums of several components in registers while
// the samples pass by. All threads of a warp read the same weight at once.

#include <cstdint>

#include "common/snippets.cuh"
#include "spikefront/detail/features.hpp"

namespace spikefront::kernels {

inline constexpr int feature_threads = 128;
inline constexpr int components_at_once = 6;

template <class T>
__global__ __launch_bounds__(feature_threads) void extract_features(
    const detail::FeaturesJob<T, Device> job) {
  const detail::Snippets<T, Device>& snippets = job.snippets;
  const int slots = snippets.table.slots;
  const std::int64_t size = snippets.size() * slots;
  for (std::int64_t index = grid_index(); index < size; index += grid_threads()) {
    const std::int64_t spike = index / slots;
    const std::int64_t slot = index - spike * slots;
    const bool accepted = snippets.accepts(spike);
    const int channel = accepted ? snippets.table.row(snippets.channels[spike])[slot] : -1;
    for (int first = 0; first < job.components; first += components_at_once) {
      const int count = lesser(components_at_once, job.components - first);
      const T* rows[components_at_once];
      T sums[components_at_once];
#pragma unroll
      for (int c = 0; c < components_at_once; ++c) {
        rows[c] = job.basis + std::int64_t{first + lesser(c, count - 1)} * snippets.width;
        sums[c] = accepted ? T(0) : detail::not_a_number<T>;
      }
      if (channel >= 0) {
        for_each_sample<6>(snippets, snippets.span(spike), channel, [&](int k, T value) {
#pragma unroll
          for (int c = 0; c < components_at_once; ++c) {
            sums[c] = detail::fused(__ldg(rows[c] + k), value, sums[c]);
          }
        });
      }
#pragma unroll
      for (int c = 0; c < components_at_once; ++c) {
        if (c < count) job.features[(spike * job.components + first + c) * slots + slot] = sums[c];
      }
    }
  }
}

}  // namespace spikefront::kernels
