#pragma once

// A few lanes for each candidate walk outwards until they meet a stronger competing peak.
//
// Only the device knows how many candidates there are. So the grid is fixed, each block takes an
// equal share of whatever there is, and the second kernel adds up the few counts of the first.

#include <cstdint>
#include <cub/block/block_scan.cuh>

#include "common/overlap.cuh"
#include "common/share.cuh"
#include "spikefront/detail/dedup.hpp"

namespace spikefront::kernels {

inline constexpr int dedup_threads = 256;

/// What a block reports if its share is not ordered by time.
inline constexpr std::int64_t unordered_share = -1;

/// The lanes that share the competing peaks of a candidate, since the longest walk sets the
/// kernel's time.
inline constexpr int judges = 8;

template <class T>
__global__ __launch_bounds__(dedup_threads) void keep_strongest(
    const detail::DedupJob<T, Device> job, std::int64_t* survivors_of_block) {
  await_previous_kernel();
  const std::int64_t size = job.candidates.size();
  const Share share(size);
  const int check = thread_index() % judges;
  std::int64_t survivors = 0;
  bool descends = false;
  for (std::int64_t first = share.start; first < share.stop; first += dedup_threads / judges) {
    const std::int64_t index = first + thread_index() / judges;
    const bool fails = index >= share.stop || !job.survives(index, size, {check + 1, judges});
    const unsigned vetoes = __ballot_sync(all_lanes, fails) >> lane_index() & ((1U << judges) - 1);
    const bool survives = check == 0 && vetoes == 0;
    if (check == 0 && index < share.stop) {
      descends |= index > 0 && job.candidates.samples[index - 1] > job.candidates.samples[index];
      job.flags[index] = survives ? 1 : 0;
      if (job.masks != nullptr) job.write_mask(index, size);
    }
    survivors += __syncthreads_count(survives);
  }
  descends = __syncthreads_or(descends) != 0;
  if (thread_index() == 0) survivors_of_block[blockIdx.x] = descends ? unordered_share : survivors;
}

template <class T>
__global__ __launch_bounds__(dedup_threads) void list_survivors(
    const detail::DedupJob<T, Device> job, const std::int64_t* survivors_of_block) {
  using Scan = cub::BlockScan<std::int64_t, dedup_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan_storage;
  await_previous_kernel();
  const std::int64_t size = job.candidates.size();
  const Share share(size);
  const bool writes_counts = blockIdx.x == gridDim.x - 1;
  if (share.start == share.stop && !writes_counts) return;

  std::int64_t earlier = 0;
  bool unordered = false;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += dedup_threads) {
    unordered |= survivors_of_block[block] == unordered_share;
    if (block < blockIdx.x) earlier += survivors_of_block[block];
  }
  if (__syncthreads_or(unordered) != 0) {
    if (writes_counts && thread_index() == 0) *job.survivors.counts = job.counts_if_unordered(size);
    return;
  }
  std::int64_t listed = 0;
  Scan(scan_storage).ExclusiveSum(earlier, earlier, listed);

  for (std::int64_t first = share.start; first < share.stop; first += dedup_threads) {
    const std::int64_t index = first + thread_index();
    const std::int64_t survives = index < share.stop ? job.flags[index] : 0;
    std::int64_t rank = 0;
    std::int64_t added = 0;
    __syncthreads();
    Scan(scan_storage).ExclusiveSum(survives, rank, added);
    if (survives != 0 && listed + rank < job.survivors.capacity) {
      job.survivors.set(listed + rank, job.candidates[index]);
    }
    listed += added;
  }
  if (writes_counts && thread_index() == 0) {
    *job.survivors.counts = job.counts_for_survivors(listed, size);
  }
}

}  // namespace spikefront::kernels
