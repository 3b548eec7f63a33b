#pragma once

// Highway compiles each operation's `execute` once for each instruction set. A context picks its
// set when it is made. (Highway's own dispatch takes no templates before version 1.2.)

#include <hwy/targets.h>

#include <cstdint>
#include <type_traits>

#include "spikefront/core/context.hpp"

namespace spikefront::detail {

/// The Highway target that a context runs.
std::int64_t simd_target(Context<Host>& context);

template <class Job>
using Kernel = std::type_identity_t<void (*)(Context<Host>&, const Job&)>;

/// The kernels of targets that this build lacks are null.
template <class Job>
void dispatch(Context<Host>& context, const Job& job, Kernel<Job> avx3, Kernel<Job> avx2,
              Kernel<Job> neon, Kernel<Job> baseline) {
  const std::int64_t target = simd_target(context);
  if (avx3 != nullptr && target == HWY_AVX3) return avx3(context, job);
  if (avx2 != nullptr && target == HWY_AVX2) return avx2(context, job);
  if (neon != nullptr && target == HWY_NEON) return neon(context, job);
  baseline(context, job);
}

}  // namespace spikefront::detail

#define SPIKEFRONT_EXECUTE(context, job)                                     \
  dispatch(context, job, HWY_CHOOSE_AVX3(execute), HWY_CHOOSE_AVX2(execute), \
           HWY_CHOOSE_NEON(execute), &HWY_STATIC_DISPATCH(execute))

/// Defines `detail::run` for a `Job<T, Host>` that the file's `execute` takes.
#define SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(Job)                                      \
  template <class T>                                                              \
  void spikefront::detail::run(Context<Host>& context, const Job<T, Host>& job) { \
    SPIKEFRONT_EXECUTE(context, job);                                             \
  }                                                                               \
  template void spikefront::detail::run(Context<Host>&, const Job<float, Host>&); \
  template void spikefront::detail::run(Context<Host>&, const Job<double, Host>&);
