#pragma once

// A block takes one spike at a time. Its threads lie over a few whole rows of the waveform, so
// their writes adjoin. With a pack of slots to a thread, a warp spans enough samples to read whole
// sectors of channel-major traces too.

#include <cstdint>

#include "common/pack.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/waveforms.hpp"

namespace spikefront::kernels {

inline constexpr int waveform_threads = 128;

/// The samples `first, first + step, ...` of `Size` slots of an accepted spike.
template <int Size, class T>
__device__ void cut_slots(const detail::Snippets<T, Device>& snippets, std::int64_t spike, int slot,
                          int first, int step, T* column) {
  constexpr int in_flight = Size == 1 ? 6 : 3;
  const Traces<const T, Device>& traces = snippets.traces;
  const SampleRange offsets{0, traces.samples - 1};
  const std::int64_t start = snippets.span(spike).start - traces.first_sample;
  const T* sources[Size];
#pragma unroll
  for (int j = 0; j < Size; ++j) {
    const int channel = snippets.table.row(snippets.channels[spike])[slot + j];
    sources[j] = channel < 0 ? nullptr : &traces(channel, traces.first_sample);
  }
  for (int k = first; k < snippets.width; k += in_flight * step) {
    Pack<T, Size> packs[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const std::int64_t shift =
          offsets.clamp(start + lesser(k + i * step, snippets.width - 1)) * traces.sample_stride();
#pragma unroll
      for (int j = 0; j < Size; ++j) {
        packs[i][j] = sources[j] == nullptr ? T(0) : __ldg(sources[j] + shift);
      }
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const std::int64_t row = k + i * step;
      if (row < snippets.width) packs[i].store(column + row * snippets.table.slots);
    }
  }
}

/// Each row of the waveforms starts on a boundary of `Size` values.
template <class T, int Size>
__global__ __launch_bounds__(waveform_threads) void cut_waveforms(
    const detail::WaveformsJob<T, Device> job) {
  const detail::Snippets<T, Device>& snippets = job.snippets;
  const int slots = snippets.table.slots;
  const int across = lesser(slots / Size, waveform_threads);
  const int rows = waveform_threads / across;
  const int first = thread_index() / across;
  if (first >= rows) return;
  const std::int64_t size = snippets.size();
  const std::int64_t values = std::int64_t{snippets.width} * slots;
  for (std::int64_t spike = blockIdx.x; spike < size; spike += gridDim.x) {
    T* const waveform = job.waveforms + spike * values;
    if (!snippets.accepts(spike)) {
      for (std::int64_t i = thread_index(); i < values; i += std::int64_t{rows} * across) {
        waveform[i] = detail::not_a_number<T>;
      }
      continue;
    }
    for (int slot = thread_index() % across * Size; slot < slots; slot += across * Size) {
      cut_slots<Size>(snippets, spike, slot, first, rows, waveform + slot);
    }
  }
}

}  // namespace spikefront::kernels
