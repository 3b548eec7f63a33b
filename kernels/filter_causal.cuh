#pragma once

#include <cstdint>

#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "spikefront/detail/filter.hpp"

namespace spikefront::kernels {

/// Samples that a thread has in registers at a time.
template <class T>
inline constexpr int strip_size = 128 / sizeof(T);

template <int Size>
inline constexpr int state_values = 1 + 3 * Size;

/// Calls `visit(value, index)` for each value of a cascade's state.
template <class T, int Size, class Visit>
__device__ void for_each_state_value(detail::CascadeState<T, Size>& state, Visit visit) {
  visit(state.input, 0);
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    visit(state.difference[i], 3 * i + 1);
    visit(state.change[i], 3 * i + 2);
    visit(state.output[i], 3 * i + 3);
  }
}

/// A thread for each channel. The state is `[causal_state_rows, channels]`.
template <class In, class T, int Size>
__global__ void filter_causal(const detail::CausalJob<In, T, Device> job) {
  if (grid_index() >= job.output.channels) return;
  const int channel = static_cast<int>(grid_index());
  const int column = detail::column_of(job.columns, channel, job.input.channels);
  const SampleRange range = job.input.range();
  if (column < 0) {
    for (std::int64_t t = range.start; t < range.stop; ++t) job.output(channel, t) = 0;
    return;
  }
  const auto stored = [&](int row) -> T& { return job.state[row * job.output.channels + channel]; };
  detail::CascadeState<T, Size> state;
  for_each_state_value(state, [&](T& value, int i) { value = stored(i); });
  // 0 before the first sample, and from then on 1 to the flush period.
  int steps = static_cast<int>(stored(state_values<Size>));
  const T scale = job.scale(channel);

  // A strip is loaded at once, and parked in shared memory so that the loop over it stays rolled.
  const auto parked = [](int i) -> T& {
    return dynamic_shared<T>()[i * block_threads() + thread_index()];
  };
  for (std::int64_t first = range.start; first < range.stop; first += strip_size<T>) {
    const int size = static_cast<int>(lesser<std::int64_t>(strip_size<T>, range.stop - first));
    In values[strip_size<T>];
#pragma unroll
    for (int i = 0; i < strip_size<T>; ++i)
      values[i] = job.input(column, first + lesser(i, size - 1));
#pragma unroll
    for (int i = 0; i < strip_size<T>; ++i) parked(i) = T(values[i]);
    if (steps == 0) state.input = parked(0);
    unsigned held = 0;
    if (job.blanked.samples != 0) {
#pragma unroll 8
      for (int i = 0; i < strip_size<T>; ++i) held |= unsigned{job.holds(first + i)} << i;
    }
    for (int i = 0; i < size; ++i) {
      job.output(channel, first + i) =
          state.step(job.cascade, parked(i), (held >> i & 1) != 0) * scale;
      steps = steps % detail::flush_period + 1;
      if (steps != detail::flush_period) continue;
      detail::flush_if_dead(state);
      if (detail::restart_if_non_finite(state))
        stored(detail::causal_state_rows - 1) = detail::not_a_number<T>;
    }
  }
  for_each_state_value(state, [&](T& value, int i) { stored(i) = value; });
  stored(state_values<Size>) = static_cast<T>(steps);
}

}  // namespace spikefront::kernels
