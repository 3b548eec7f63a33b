#pragma once

// A team of threads for each channel and run of samples. A block takes neighbouring channels and
// runs, so that what several teams read comes from its first-level cache.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "spikefront/detail/math.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

class ChannelTiles {
 public:
  /// A block has `threads`, and a team `lanes`. Both are powers of two.
  ChannelTiles(int channels, unsigned threads, unsigned lanes = 1)
      : lane_bits_(std::countr_zero(lanes)),
        width_bits_(std::countr_zero(std::min({std::bit_ceil(static_cast<unsigned>(channels)),
                                               threads / lanes, unsigned{warp_size}}))),
        block_runs_(threads / lanes >> width_bits_),
        count_(static_cast<unsigned>(detail::ceil_div(channels, 1 << width_bits_))) {}

  std::int64_t blocks(std::int64_t runs) const {
    return count_ * detail::ceil_div(runs, block_runs_);
  }

  __device__ int lanes() const { return 1 << lane_bits_; }
  __device__ int lane() const { return thread_index() & (lanes() - 1); }
  /// May be past the last channel.
  __device__ int channel() const {
    return static_cast<int>(blockIdx.x % count_ << width_bits_) +
           (team() & ((1 << width_bits_) - 1));
  }
  /// May be past the last run.
  __device__ std::int64_t run() const {
    return std::int64_t{blockIdx.x / count_} * block_runs_ + (team() >> width_bits_);
  }

 private:
  __device__ int team() const { return thread_index() >> lane_bits_; }

  int lane_bits_;
  int width_bits_;  ///< Of a block's channels.
  unsigned block_runs_;
  unsigned count_;
};

}  // namespace spikefront::kernels
