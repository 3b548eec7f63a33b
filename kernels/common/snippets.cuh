#pragma once

#include <cstdint>

#include "spikefront/detail/waveforms.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

/// Calls `visit(k, sample)` for each of a spike's samples on one channel, in order, with several
/// loads in flight.
template <class T, class Visit>
__device__ void for_each_sample(const detail::Snippets<T, Device>& snippets, SampleRange span,
                                int channel, Visit visit) {
  constexpr int in_flight = 6;
  int k = 0;
  if (!snippets.is_at_edge(span)) {
    const std::int64_t stride = snippets.traces.sample_stride();
    const T* source = &snippets.traces(channel, span.start);
    for (; k + (in_flight - 1) < snippets.width; k += in_flight) {
      T values[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i, source += stride) values[i] = __ldg(source);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) visit(k + i, values[i]);
    }
  }
  for (; k < snippets.width; k += in_flight) {
    T values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      values[i] = __ldg(&snippets.nearest(channel, span.start + lesser(k + i, snippets.width - 1)));
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (k + i < snippets.width) visit(k + i, values[i]);
    }
  }
}

}  // namespace spikefront::kernels
