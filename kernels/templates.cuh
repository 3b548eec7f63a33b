#pragma once

// A block takes one tile of one unit's template, and keeps it in registers while it goes through
// the unit's spikes. Units vary fastest over the grid, so the blocks in flight read the same few
// channels, and find them in L2.

#include <cstdint>

#include "common/pack.cuh"
#include "common/shared_memory.cuh"
#include "spike_grouping.cuh"

namespace spikefront::kernels {

inline constexpr int max_template_threads = 1024;

struct TemplateTiling {
  int slots;
  int offsets;
  unsigned offset_tiles;
  unsigned units;  ///< Entries of the table of units that the launch takes.
  unsigned tiles;
  bool units_vary_fastest;

  /// Of the tile in shared memory. Odd, to spread a column over the banks.
  __host__ __device__ int pitch() const { return offsets | 1; }
};

/// What every thread needs to know of a spike, worked out once for the block.
template <class State>
struct alignas(16) StagedSpike {
  std::int64_t shift;  ///< From the traces' start to the waveform's, in bytes.
  State reciprocal;
};

template <class State>
__host__ __device__ std::size_t template_shared_bytes(const TemplateTiling& tiling, int threads) {
  return threads * sizeof(StagedSpike<State>) + 2 * sizeof(State) * tiling.slots * tiling.pitch();
}

template <class T>
__device__ T load_shifted(const T* source, std::int64_t bytes) {
  return __ldg(reinterpret_cast<const T*>(reinterpret_cast<const char*>(source) + bytes));
}

/// A thread holds `Held` values of the tile, and has the loads for several spikes in flight.
template <class T, class State, int Held>
__global__ __launch_bounds__(max_template_threads) void accumulate_templates(
    const detail::TemplatesJob<T, State, Device> job, const TemplateTiling tiling,
    const std::int64_t* grouped, const UnitSpikes* units) {
  constexpr int in_flight = (Held == 1 ? 32 : 8) / (sizeof(T) + sizeof(State) > 8 ? 2 : 1);
  const unsigned tile =
      tiling.units_vary_fastest ? blockIdx.x / tiling.units : blockIdx.x % tiling.tiles;
  const UnitSpikes spikes =
      units[tiling.units_vary_fastest ? blockIdx.x % tiling.units : blockIdx.x / tiling.tiles];
  if (spikes.size == 0) return;
  const int unit = spikes.unit;
  const std::int64_t slot_in_unit = std::int64_t{tile / tiling.offset_tiles} * tiling.slots;
  const std::int64_t first_slot = job.row_offsets[unit] + slot_in_unit;
  const int slots =
      static_cast<int>(lesser<std::int64_t>(tiling.slots, job.row_offsets[unit + 1] - first_slot));
  if (slots <= 0) return;
  const int first_offset = static_cast<int>(tile % tiling.offset_tiles) * tiling.offsets;
  const int offsets = lesser(tiling.offsets, job.width - first_offset);

  // The state goes through shared memory, as its order differs from that of time-major traces.
  __shared__ unsigned at_edge[max_template_threads / warp_size];
  auto* const staged = dynamic_shared<StagedSpike<State>>();
  auto* const tile_means = reinterpret_cast<State*>(staged + block_threads());
  State* const tile_m2 = tile_means + tiling.slots * tiling.pitch();
  const auto for_each_in_state = [&](auto visit) {
#pragma unroll
    for (int h = 0; h < Held; ++h) {
      const int i = h * block_threads() + thread_index();
      const int slot = i / offsets;
      const int offset = i - slot * offsets;
      if (slot >= slots) continue;
      visit((first_slot + slot) * job.width + first_offset + offset,
            slot * tiling.pitch() + offset);
    }
  };
  for_each_in_state([&](std::int64_t global, int local) {
    tile_means[local] = __ldcs(job.means + global);
    tile_m2[local] = __ldcs(job.m2 + global);
  });

  // A thread with too few values repeats the last one, and does not store it.
  const Traces<const T, Device>& traces = job.traces;
  const T* sources[Held];
  int locals[Held];
#pragma unroll
  for (int h = 0; h < Held; ++h) {
    const int i = lesser(h * block_threads() + thread_index(), slots * offsets - 1);
    const int inner = traces.is_time_major() ? slots : offsets;
    const int slot = traces.is_time_major() ? i % inner : i / inner;
    const int offset = traces.is_time_major() ? i / inner : i % inner;
    const std::int64_t channel =
        job.row_channels == nullptr ? slot_in_unit + slot : job.row_channels[first_slot + slot];
    sources[h] = traces.data + channel * traces.channel_stride() +
                 (first_offset + offset) * traces.sample_stride();
    locals[h] = slot * tiling.pitch() + offset;
  }

  const std::int64_t sample_bytes = traces.sample_stride() * std::int64_t{sizeof(T)};
  State means[Held];
  State m2[Held];
  for (int done = 0; done < spikes.size; done += block_threads()) {
    const int batch = lesser(block_threads(), spikes.size - done);
    const std::int64_t* const samples = grouped + spikes.first + done;
    const std::int64_t own = samples[lesser(thread_index(), batch - 1)];
    staged[thread_index()] = {(own - job.before - traces.first_sample) * sample_bytes,
                              State(1) / State(spikes.earlier + done + thread_index() + 1)};
    const unsigned edges = __ballot_sync(all_lanes, job.is_at_edge(own));
    if (lane_index() == 0) at_edge[warp_index()] = edges;
    __syncthreads();
    if (done == 0) {
#pragma unroll
      for (int h = 0; h < Held; ++h) means[h] = tile_means[locals[h]], m2[h] = tile_m2[locals[h]];
    }

    const auto add_inside = [&](int first, auto is_given) {
      T values[in_flight][Held];
#pragma unroll
      for (int s = 0; s < in_flight; ++s) {
        if (!is_given(first + s)) continue;
#pragma unroll
        for (int h = 0; h < Held; ++h) {
          values[s][h] = load_shifted(sources[h], staged[first + s].shift);
        }
      }
#pragma unroll
      for (int s = 0; s < in_flight; ++s) {
        if (!is_given(first + s)) continue;
#pragma unroll
        for (int h = 0; h < Held; ++h) {
          detail::welford_update(means[h], m2[h], State(values[s][h]),
                                 staged[first + s].reciprocal);
        }
      }
    };
    const auto add_at_edge = [&](int spike) {
      const std::int64_t start = samples[spike] - job.before - traces.first_sample;
#pragma unroll
      for (int h = 0; h < Held; ++h) {
        const int offset = first_offset + locals[h] % tiling.pitch();
        const std::int64_t nearest = SampleRange{0, traces.samples - 1}.clamp(start + offset);
        const T value = sources[h][(nearest - offset) * traces.sample_stride()];
        detail::welford_update(means[h], m2[h], State(value), staged[spike].reciprocal);
      }
    };
    for (int first = 0; first < batch; first += in_flight) {
      constexpr unsigned group = all_lanes >> (warp_size - in_flight);
      if ((at_edge[first / warp_size] >> (first % warp_size) & group) != 0) {
#pragma unroll 1
        for (int s = first; s < lesser(first + in_flight, batch); ++s) add_at_edge(s);
      } else if (first + in_flight <= batch) {
        add_inside(first, [](int) { return true; });
      } else {
        add_inside(first, [&](int spike) { return spike < batch; });
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int h = 0; h < Held; ++h) {
    if (h * block_threads() + thread_index() >= slots * offsets) continue;
    tile_means[locals[h]] = means[h];
    tile_m2[locals[h]] = m2[h];
  }
  __syncthreads();
  // The state is used once, and should not push the traces out of L2.
  for_each_in_state([&](std::int64_t global, int local) {
    store_streaming(job.means + global, tile_means[local]);
    store_streaming(job.m2 + global, tile_m2[local]);
  });
}

}  // namespace spikefront::kernels
