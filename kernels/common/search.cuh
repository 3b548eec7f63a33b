#pragma once

// The skeleton that peaks and crossings share, in both layouts and both orders. `mark_hits` reads
// the traces once and sets a bit for each hit, in a bitmap that is in the list's order. `list_hits`
// adds up the counts of the bitmap's segments, and has a thread find the bit of each entry.
//
// A rule gives:
//   traces()                          the samples to read
//   threshold(channel), is_hot(x, t)  a test that is cheap, and that few samples pass
//   examine(channel, sample, marks)   marks the hits that a hot sample leads to
//   examine_border(channel, marks)    marks the hits that no hot sample leads to
//   value_at(channel, sample)         a hit's value in the list

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_search.cuh>

#include "overlap.cuh"
#include "pack.cuh"
#include "share.cuh"
#include "spikefront/detail/list.hpp"
#include "spikefront/detail/math.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

inline constexpr int segment_words = 32;
inline constexpr int segment_bits = 32 * segment_words;

struct Marks {
  std::uint32_t* words;
  int* counts;  ///< Per segment.
  std::int64_t segments;
  SampleRange range;
  int channels;
  bool by_time;

  __device__ std::int64_t bit_of(int channel, std::int64_t sample) const {
    const std::int64_t t = sample - range.start;
    return by_time ? t * channels + channel : channel * range.size() + t;
  }

  /// The atomics only set and count bits, so their order leaves no trace.
  __device__ void mark(int channel, std::int64_t sample) const {
    if (!range.contains(sample)) return;
    const std::int64_t bit = bit_of(channel, sample);
    atomicOr(&words[bit / 32], 1U << (bit % 32));
    atomicAdd(&counts[bit / segment_bits], 1);
  }

  /// The hits before a bit in its segment.
  __device__ int rank_of(std::int64_t bit) const {
    int rank = bit % 32 == 0 ? 0 : __popc(words[bit / 32] << (32 - bit % 32));
    for (std::int64_t w = bit / segment_bits * segment_words; w < bit / 32; ++w) {
      rank += __popc(words[w]);
    }
    return rank;
  }

  /// The bit of the hit that has `rank` others before it in the segment.
  __device__ std::int64_t bit_at(std::int64_t segment, int rank) const {
    int position = 0;
    std::uint32_t word = 0;
    int rank_in_word = 0;
#pragma unroll
    for (int w = 0; w < segment_words; w += pack_size<std::uint32_t>) {
      const auto pack = Pack<std::uint32_t>::load(words + segment * segment_words + w);
#pragma unroll
      for (int i = 0; i < pack_size<std::uint32_t>; ++i) {
        if (rank >= 0) position = w + i, word = pack[i], rank_in_word = rank;
        rank -= __popc(pack[i]);
      }
    }
    for (; rank_in_word > 0; --rank_in_word) word &= word - 1;
    return (segment * segment_words + position) * 32 + __ffs(static_cast<int>(word)) - 1;
  }
};

inline constexpr int packs_in_flight = 4;

/// How threads cover the traces. Each takes `steps` packs that lie on the same channels.
struct Sweep {
  unsigned threads;
  unsigned across;  ///< Time-major: packs in a row. Channel-major: warps along a row.
  unsigned rows;    ///< Time-major: rows between a thread's packs, a multiple of the pack size.
  int steps;        ///< A multiple of `packs_in_flight`.
};

/// A thread's first pack, and the way to its next. Packs are aligned, so they may overhang a row.
struct PackWalk {
  std::int64_t row;
  std::int64_t column;
  int row_step;
  int column_step;
};

template <class T>
__device__ PackWalk walk_of(const Traces<const T, Device>& traces, Sweep sweep, unsigned thread) {
  PackWalk walk{};
  if (traces.is_time_major()) {
    const unsigned line = thread / sweep.across;
    walk.row = std::int64_t{line / sweep.rows} * sweep.rows * sweep.steps + line % sweep.rows;
    walk.column = std::int64_t{thread % sweep.across} * pack_size<T>;
    walk.row_step = static_cast<int>(sweep.rows);
  } else {
    const unsigned warp = thread / warp_size;
    walk.row = warp / sweep.across;
    walk.column_step = warp_size * pack_size<T>;
    walk.column = std::int64_t{warp % sweep.across} * sweep.steps * walk.column_step +
                  std::int64_t{lane_index()} * pack_size<T>;
  }
  walk.column -= misalignment(traces.data + walk.row * traces.pitch);
  return walk;
}

/// The next packs of a walk, with NaN for whatever lies outside the traces.
template <class T>
__device__ void load_packs(const Traces<const T, Device>& traces, const PackWalk& walk,
                           Pack<T> (&packs)[packs_in_flight]) {
  constexpr std::int64_t last = packs_in_flight - 1;
  const T* const first = traces.data + walk.row * traces.pitch + walk.column;
  const std::int64_t stride = walk.row_step * traces.pitch + walk.column_step;
  if (walk.row + last * walk.row_step < traces.rows() && walk.column >= 0 &&
      walk.column + last * walk.column_step + pack_size<T> <= traces.row_length()) {
#pragma unroll
    for (int p = 0; p < packs_in_flight; ++p) packs[p] = Pack<T>::load(first + p * stride);
    return;
  }
#pragma unroll
  for (int p = 0; p < packs_in_flight; ++p) {
    const bool has_row = walk.row + std::int64_t{p} * walk.row_step < traces.rows();
#pragma unroll
    for (int i = 0; i < pack_size<T>; ++i) {
      const std::int64_t column = walk.column + std::int64_t{p} * walk.column_step + i;
      const bool inside = has_row && column >= 0 && column < traces.row_length();
      packs[p][i] = inside ? first[p * stride + i] : detail::not_a_number<T>;
    }
  }
}

template <class Rule>
__global__ void mark_hits(const Rule rule, const Marks marks, const Sweep sweep) {
  using T = typename Rule::Sample;
  admit_next_kernel();
  const Traces<const T, Device> traces = rule.traces();
  const bool time_major = traces.is_time_major();
  for (std::int64_t channel = grid_index(); channel < traces.channels; channel += grid_threads()) {
    rule.examine_border(static_cast<int>(channel), marks);
  }
  if (grid_index() >= sweep.threads) return;
  PackWalk walk = walk_of(traces, sweep, static_cast<unsigned>(grid_index()));

  T thresholds[pack_size<T>];
#pragma unroll
  for (int i = 0; i < pack_size<T>; ++i) {
    const int channel = static_cast<int>(time_major ? walk.column + i : walk.row);
    thresholds[i] = rule.threshold(lesser(greater(channel, 0), traces.channels - 1));
  }

  for (int step = 0; step < sweep.steps; step += packs_in_flight) {
    if (walk.row >= traces.rows() || walk.column >= traces.row_length()) return;
    Pack<T> packs[packs_in_flight];
    load_packs(traces, walk, packs);
    unsigned hot = 0;
#pragma unroll
    for (int k = 0; k < packs_in_flight * pack_size<T>; ++k) {
      const int i = k % pack_size<T>;
      if (rule.is_hot(packs[k / pack_size<T>][i], thresholds[i])) hot |= 1U << k;
    }
    for (; hot != 0; hot &= hot - 1) {
      const int k = __ffs(static_cast<int>(hot)) - 1;
      const std::int64_t p = k / pack_size<T>;
      const std::int64_t row = walk.row + p * walk.row_step;
      const std::int64_t column = walk.column + p * walk.column_step + k % pack_size<T>;
      rule.examine(static_cast<int>(time_major ? column : row),
                   traces.first_sample + (time_major ? row : column), marks);
    }
    walk.row += std::int64_t{packs_in_flight} * walk.row_step;
    walk.column += std::int64_t{packs_in_flight} * walk.column_step;
  }
}

inline constexpr int list_threads = 256;
using HitScan = cub::BlockScan<std::int64_t, list_threads, cub::BLOCK_SCAN_WARP_SCANS>;

/// The hits before a block's share of the segments. Each block posts its own number plus one in
/// `posted`, which starts as zeros, and waits for those of the blocks that started before it.
__device__ inline std::int64_t hits_before(const Share& share, const Marks& marks,
                                           volatile std::int64_t* posted,
                                           HitScan::TempStorage& scan_storage) {
  if (gridDim.x == 1) return 0;
  std::int64_t own = 0;
  std::int64_t total = 0;
  for (std::int64_t s = share.start + thread_index(); s < share.stop; s += list_threads) {
    own += marks.counts[s];
  }
  HitScan(scan_storage).ExclusiveSum(own, own, total);
  if (thread_index() == 0) posted[blockIdx.x] = total + 1;
  __syncthreads();

  std::int64_t earlier = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += list_threads) {
    std::int64_t post = 0;
    while (post == 0) post = posted[block];
    earlier += post - 1;
  }
  HitScan(scan_storage).ExclusiveSum(earlier, earlier, total);
  return total;
}

template <class Rule>
__global__ __launch_bounds__(list_threads) void list_hits(
    const Rule rule, const Marks marks, std::int64_t* posted,
    const detail::SearchOutput<typename Rule::Value, Device> output) {
  __shared__ HitScan::TempStorage scan_storage;
  __shared__ int before[list_threads];  // For each segment of a round, the round's earlier hits.
  await_previous_kernel();
  const auto& [list, order, channel_offsets] = output;
  const std::int64_t samples = marks.range.size();
  const Share share(marks.segments);
  std::int64_t listed = hits_before(share, marks, posted, scan_storage);

  for (std::int64_t first = share.start; first < share.stop; first += list_threads) {
    const int segments = static_cast<int>(lesser<std::int64_t>(list_threads, share.stop - first));
    std::int64_t count = thread_index() < segments ? marks.counts[first + thread_index()] : 0;
    std::int64_t hits = 0;
    __syncthreads();
    HitScan(scan_storage).ExclusiveSum(count, count, hits);
    before[thread_index()] = static_cast<int>(count);
    __syncthreads();

    for (int hit = thread_index(); hit < lesser(hits, list.capacity - listed);
         hit += list_threads) {
      const int segment = cub::UpperBound(before, segments, hit) - 1;
      const std::int64_t bit = marks.bit_at(first + segment, hit - before[segment]);
      const std::int64_t inner = marks.by_time ? marks.channels : samples;
      const std::int64_t major = bit / inner;
      const std::int64_t minor = bit - major * inner;
      const int channel = static_cast<int>(marks.by_time ? minor : major);
      const std::int64_t sample = marks.range.start + (marks.by_time ? major : minor);
      list.set(listed + hit, {sample, channel, rule.value_at(channel, sample)});
    }
    if (!channel_offsets.empty()) {
      for (std::int64_t c = detail::ceil_div(first * segment_bits, samples) + thread_index();
           c < marks.channels && c * samples < (first + segments) * segment_bits;
           c += list_threads) {
        const int hit = before[c * samples / segment_bits - first] + marks.rank_of(c * samples);
        channel_offsets[c] = lesser(listed + hit, list.capacity);
      }
    }
    listed += hits;
  }

  if (blockIdx.x != gridDim.x - 1) return;
  const bool is_refused = __syncthreads_or(rule.is_refused(thread_index(), list_threads)) != 0;
  const ListCounts counts =
      is_refused ? ListCounts{1, 0} : detail::counts_for(listed, list.capacity);
  if (thread_index() == 0) *list.counts = counts;
  for (int c = (samples == 0 ? 0 : marks.channels) + thread_index(); c < channel_offsets.size();
       c += list_threads) {
    channel_offsets[c] = counts.stored;
  }
}

}  // namespace spikefront::kernels
