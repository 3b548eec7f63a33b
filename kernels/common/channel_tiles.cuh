#pragma once

// A team of `Lanes` threads for each channel and run of samples. A block takes neighbouring
// channels and runs, so that what several teams read comes from its first-level cache.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "spikefront/detail/math.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

class ChannelTiles {
 public:
  /// `widest` is a power of two, and divides the teams of a block.
  ChannelTiles(int channels, unsigned widest)
      : width_(std::min(widest, std::bit_ceil(static_cast<unsigned>(channels)))),
        count_(static_cast<unsigned>(detail::ceil_div(channels, width_))) {}

  std::int64_t blocks(std::int64_t runs, int teams) const {
    return count_ * detail::ceil_div(runs, teams / width_);
  }

  /// May be past the last channel.
  template <int Lanes = 1>
  __device__ int channel() const {
    return static_cast<int>(blockIdx.x % count_ * width_ + threadIdx.x / Lanes % width_);
  }
  /// May be past the last run.
  template <int Lanes = 1>
  __device__ std::int64_t run() const {
    return std::int64_t{blockIdx.x / count_} * (blockDim.x / Lanes / width_) +
           threadIdx.x / Lanes / width_;
  }

 private:
  unsigned width_;
  unsigned count_;
};

}  // namespace spikefront::kernels
