#pragma once

#include "spikefront/detail/math.hpp"

namespace spikefront::kernels {

/// `1 / sqrt(x)` with both steps rounded, for an `x` that is not under 1. The compiler's own code
/// branches for other values, and so keeps a thread from working on several roots at once.
__device__ inline float inverse_root(float x) {
  float estimate = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  const float near = x * estimate;
  const float root = fmaf(fmaf(-near, near, x), 0.5F * estimate, near);
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(root));
  return x == detail::infinity<float> ? 0 : fmaf(fmaf(-root, estimate, 1), estimate, estimate);
}

__device__ inline double inverse_root(double x) { return 1 / sqrt(x); }

}  // namespace spikefront::kernels
