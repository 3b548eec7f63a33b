#pragma once

// Without --expt-relaxed-constexpr, nvcc has pages of warnings about Eigen's device code, whether
// or not a kernel uses it.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20011, 20012, 20013, 20014, 20015
#endif

#include <Eigen/Core>

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
