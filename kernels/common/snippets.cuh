#pragma once

#include <cstdint>

#include "spikefront/detail/waveforms.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

/// Calls `visit(k, sample)` for each of a spike's samples on one channel, in order, with
/// `InFlight` loads at a time.
template <int InFlight, class T, class Visit>
__device__ void for_each_sample(const detail::Snippets<T, Device>& snippets, SampleRange span,
                                int channel, Visit visit) {
  int k = 0;
  if (!snippets.is_at_edge(span)) {
    const std::int64_t stride = snippets.traces.sample_stride();
    const T* source = &snippets.traces(channel, span.start);
    // Written with `<=`, this test leads nvcc 13 to code that is up to a quarter slower.
    for (; k + (InFlight - 1) < snippets.width; k += InFlight) {
      T values[InFlight];
#pragma unroll
      for (int i = 0; i < InFlight; ++i, source += stride) values[i] = __ldg(source);
#pragma unroll
      for (int i = 0; i < InFlight; ++i) visit(k + i, values[i]);
    }
  }
  for (; k < snippets.width; k += InFlight) {
    T values[InFlight];
#pragma unroll
    for (int i = 0; i < InFlight; ++i) {
      values[i] = __ldg(&snippets.nearest(channel, span.start + lesser(k + i, snippets.width - 1)));
    }
#pragma unroll
    for (int i = 0; i < InFlight; ++i) {
      if (k + i < snippets.width) visit(k + i, values[i]);
    }
  }
}

}  // namespace spikefront::kernels
