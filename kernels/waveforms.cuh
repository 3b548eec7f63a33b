#pragma once

// A block takes one spike at a time. Its threads lie over a few whole rows of the waveform, so
// their writes adjoin, and the first-level cache joins their reads in either layout.

#include <cstdint>

#include "common/warp.cuh"
#include "spikefront/detail/waveforms.hpp"

namespace spikefront::kernels {

inline constexpr int waveform_threads = 128;

/// Calls `visit(k, sample)` for `k = first, first + step, ...` of a spike's samples on one channel,
/// in order, with several loads in flight.
template <class T, class Visit>
__device__ void for_each_sample(const detail::Snippets<T, Device>& snippets, SampleRange span,
                                int channel, int first, int step, Visit visit) {
  constexpr int in_flight = 6;
  int k = first;
  if (!snippets.is_at_edge(span)) {
    const std::int64_t stride = snippets.traces.sample_stride() * step;
    const T* source =
        &snippets.traces(channel, span.start) + first * snippets.traces.sample_stride();
    for (; k + (in_flight - 1) * step < snippets.width; k += in_flight * step) {
      T values[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i, source += stride) values[i] = __ldg(source);
#pragma unroll
      for (int i = 0; i < in_flight; ++i) visit(k + i * step, values[i]);
    }
  }
  for (; k < snippets.width; k += in_flight * step) {
    T values[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      values[i] =
          __ldg(&snippets.nearest(channel, span.start + lesser(k + i * step, snippets.width - 1)));
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (k + i * step < snippets.width) visit(k + i * step, values[i]);
    }
  }
}

template <class T>
__global__ __launch_bounds__(waveform_threads) void cut_waveforms(
    const detail::WaveformsJob<T, Device> job) {
  const detail::Snippets<T, Device>& snippets = job.snippets;
  const int slots = snippets.table.slots;
  const int across = lesser(slots, waveform_threads);
  const int rows = waveform_threads / across;
  const int first = thread_index() / across;
  if (first >= rows) return;
  const std::int64_t size = snippets.size();
  for (std::int64_t spike = blockIdx.x; spike < size; spike += gridDim.x) {
    const bool accepted = snippets.accepts(spike);
    for (int slot = thread_index() % across; slot < slots; slot += across) {
      T* const column = job.waveforms + spike * snippets.width * slots + slot;
      const auto store = [&](int k, T value) { column[std::int64_t{k} * slots] = value; };
      const int channel = accepted ? snippets.table.row(snippets.channels[spike])[slot] : -1;
      if (channel >= 0) {
        for_each_sample(snippets, snippets.span(spike), channel, first, rows, store);
        continue;
      }
      for (int k = first; k < snippets.width; k += rows) {
        store(k, accepted ? T(0) : detail::not_a_number<T>);
      }
    }
  }
}

}  // namespace spikefront::kernels
