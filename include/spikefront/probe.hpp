#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/eigen.hpp"
#include "spikefront/detail/probe.hpp"

namespace spikefront {

/// For each channel, those on its shank at a distance of `radius` or less, itself among them.
///
/// `positions` has a row of two or three coordinates per channel. `shanks` has a number per
/// channel, or is empty for a single shank.
template <class Positions>
[[nodiscard]] ChannelRows neighbours_within(const Eigen::MatrixBase<Positions>& positions,
                                            double radius,
                                            const std::vector<std::int32_t>& shanks = {}) {
  detail::check_channels("positions", positions.rows());
  detail::require(positions.cols() == 2 || positions.cols() == 3,
                  "positions has {} columns, but needs 2 or 3", positions.cols());
  const auto values = positions.template cast<double>().eval();
  std::vector<detail::Point> points(values.rows());
  for (Eigen::Index channel = 0; channel < values.rows(); ++channel) {
    for (Eigen::Index axis = 0; axis < values.cols(); ++axis) {
      points[channel][axis] = values(channel, axis);
    }
  }
  return detail::neighbours_within(points, radius, shanks);
}

}  // namespace spikefront
