#pragma once

#include "spikefront/detail/eigen.hpp"

// The warnings that eigen.hpp explains.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20011, 20012, 20013, 20014, 20015
#endif

#include <Eigen/SparseCore>

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
