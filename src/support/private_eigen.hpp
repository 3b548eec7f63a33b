#pragma once

// Eigen under a name of its own, for a source that shares no Eigen type with a public header. The
// linker keeps one copy of each template, and could otherwise keep a user's: one that was compiled
// with -ffast-math, or that aligns its arrays for other instructions.

#ifdef EIGEN_WORLD_VERSION
#error "Eigen is already included under its own name"
#endif

#define Eigen spikefront_eigen  // NOLINT(readability-identifier-naming)
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Core>
