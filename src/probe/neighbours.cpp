#include "spikefront/detail/probe.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {
namespace {

int longest_side(const std::vector<Point>& points) {
  Point extent{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(points, {}, [&](const Point& point) { return point[axis]; });
    extent[axis] = high[axis] - low[axis];
  }
  return static_cast<int>(std::ranges::max_element(extent) - extent.begin());
}

double distance(const Point& a, const Point& b) {
  double squares = 0;
  for (int axis = 0; axis < 3; ++axis) squares += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return std::sqrt(squares);
}

}  // namespace

ChannelRows neighbours_within(const std::vector<Point>& points, double radius,
                              const std::vector<std::int32_t>& shanks) {
  const auto channels = static_cast<int>(points.size());
  for (const Point& point : points) {
    // Not std::isfinite: unless it is inlined, the linker may take a copy made with -ffast-math.
    require(std::ranges::all_of(point, [](double x) { return magnitude(x) < infinity<double>; }),
            "positions holds a NaN or an infinity");
  }
  require(radius >= 0, "radius is {}, but must be 0 or more", radius);
  check_size_if_given("shanks", Span<const std::int32_t, Host>(shanks), channels, "channel");

  // Sorted along the probe's longest side, a channel has only a short run of others to look at.
  const int axis = longest_side(points);
  std::vector<std::int32_t> sorted(channels);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](int channel) { return points[channel][axis]; });

  ChannelRows rows;
  std::vector<std::int32_t> row;
  for (int channel = 0; channel < channels; ++channel) {
    const auto ahead = [&](int other) { return points[other][axis] - points[channel][axis]; };
    auto other =
        std::ranges::partition_point(sorted, [&](int behind) { return ahead(behind) < -radius; });
    for (row.clear(); other != sorted.end() && ahead(*other) <= radius; ++other) {
      if (!shanks.empty() && shanks[*other] != shanks[channel]) continue;
      if (distance(points[*other], points[channel]) <= radius) row.push_back(*other);
    }
    std::ranges::sort(row);
    rows.add_row(row);
  }
  return rows;
}

}  // namespace spikefront::detail
