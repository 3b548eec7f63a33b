#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "spikefront/detail/math.hpp"
#include "spikefront/detail/scratch.hpp"
#include "spikefront/detail/variant.hpp"
#include "state.hpp"

namespace spikefront::detail {

/// A thread for each of `items`.
inline LaunchShape covering(std::int64_t items, int threads = 256) {
  return {ceil_div(items, threads), threads};
}

inline LaunchShape overlapping(LaunchShape shape) {
  shape.overlaps = true;
  return shape;
}

/// Enqueues a kernel on the context's stream. Throws `CudaError` with the name if that fails.
template <class... Parameters>
void launch(Context<Device>& context, const char* name, void (*kernel)(Parameters...),
            LaunchShape shape, std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {static_cast<void*>(&arguments)...};
  launch_kernel(context, name, reinterpret_cast<const void*>(kernel), shape, pointers);
}

}  // namespace spikefront::detail

/// Instantiates `run` for a `Job<T, Device>`.
#define SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(Job)                      \
  template void run(Context<Device>&, const Job<float, Device>&); \
  template void run(Context<Device>&, const Job<double, Device>&)
