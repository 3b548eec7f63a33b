#pragma once

#include <cstdint>

#include "spikefront/detail/math.hpp"
#include "warp.cuh"

namespace spikefront::kernels {

/// A block's part of `size` items, in whole warps. Those of the last blocks may be empty.
struct Share {
  std::int64_t start;
  std::int64_t stop;

  __device__ explicit Share(std::int64_t size) {
    const std::int64_t each =
        warp_size * detail::ceil_div(size, std::int64_t{gridDim.x} * warp_size);
    start = lesser(size, blockIdx.x * each);
    stop = lesser(size, start + each);
  }
};

}  // namespace spikefront::kernels
