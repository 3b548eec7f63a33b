#pragma once

// From sm_90 on, a short kernel can start while the one before it runs, which hides its launch.

namespace spikefront::kernels {

/// Lets the next kernel start, if its `LaunchShape` says that it `overlaps`.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Every thread of a kernel that `overlaps` calls this before it touches global memory.
__device__ inline void await_previous_kernel() {
  admit_next_kernel();
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

}  // namespace spikefront::kernels
