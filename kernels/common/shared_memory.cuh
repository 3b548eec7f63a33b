#pragma once

#include <cuda_pipeline_primitives.h>

namespace spikefront::kernels {

/// The shared memory that was asked for at the launch.
template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

/// Starts to copy a value from global memory. From sm_80 on, that takes no register and no wait.
template <class T>
__device__ void copy_to_shared(T* to, const T* from) {
  __pipeline_memcpy_async(to, from, sizeof(T));
}

/// Waits for the copies that this thread has started.
__device__ inline void wait_for_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

}  // namespace spikefront::kernels
