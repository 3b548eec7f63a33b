#pragma once

#include "support/private_eigen.hpp"

namespace spikefront::cluster {

/// A column for each spike.
using Points = Eigen::MatrixXf;

/// The points in the space of their ten principal components, or in their own if that is smaller.
/// The axes within that space are arbitrary.
Points principal_components(const Points& points);

}  // namespace spikefront::cluster
