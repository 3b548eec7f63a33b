#pragma once

#include <vector>

#include "cluster/components.hpp"

namespace spikefront::cluster {

/// Numbers of points, which ascend.
using Members = std::vector<int>;

/// ISO-SPLIT. No part is empty.
std::vector<Members> unimodal_parts(const Points& points);

/// The direction that tells two groups of points apart best, by Fisher's discriminant. It leads
/// from the first to the second.
Eigen::VectorXf discriminant(const Points& first, const Points& second);

}  // namespace spikefront::cluster
