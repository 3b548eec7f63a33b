#include "io/probe/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "io/base/text.hpp"
#include "support/option_name.hpp"

namespace spikefront::io::internal {
namespace {

/// The distance in µm within which the program takes channels for neighbours by default.
constexpr double usual_radius = 50;

/// A shank, then x, y and z.
using Point = std::tuple<int, double, double, double>;
using ColumnsByPoint = std::map<Point, std::vector<int>>;

ColumnsByPoint by_point(const std::vector<Column>& columns) {
  ColumnsByPoint points;
  for (int c = 0; c < std::ssize(columns); ++c) {
    const Column& column = columns[c];
    if (!column.is_good_neural() || !column.position) continue;
    points[{column.shank, column.position->x, column.position->y, column.position->z}].push_back(c);
  }
  return points;
}

std::optional<double> pitch_of(const ColumnsByPoint& by_point) {
  constexpr std::size_t enough_sites = 64;
  std::vector<Point> points;
  for (const auto& [point, columns] : by_point) points.push_back(point);
  std::vector<double> distances;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / enough_sites) {
    const auto [shank, x, y, z] = points[i];
    double nearest = std::numeric_limits<double>::infinity();
    for (const auto& [other_shank, other_x, other_y, other_z] : points) {
      if (other_shank != shank) continue;
      const double distance = std::hypot(other_x - x, other_y - y, other_z - z);
      if (distance > 0) nearest = std::min(nearest, distance);
    }
    if (std::isfinite(nearest)) distances.push_back(nearest);
  }
  if (distances.empty()) return std::nullopt;
  std::ranges::sort(distances);
  return distances[(distances.size() - 1) / 2];
}

/// Whether four columns in a row, bad ones included, lie at the point of `sharing`, and hold it
/// all.
bool is_run_of_four(const std::vector<Column>& columns, const std::vector<int>& sharing) {
  const auto shares = [&](int c) {
    return c >= 0 && c < std::ssize(columns) && columns[c].position == columns[sharing[0]].position;
  };
  int first = sharing[0];
  while (first > sharing[0] - 3 && shares(first - 1)) --first;
  return sharing.back() < first + 4 && shares(first + 1) && shares(first + 2) && shares(first + 3);
}

}  // namespace

std::optional<double> micrometres_per(std::string_view unit) {
  static constexpr auto units = std::to_array<std::pair<std::string_view, double>>({
      {"nm nanometer nanometre", 1e-3},
      {"um \u00B5m \u03BCm \xB5m micron micrometer micrometre", 1},
      {"mm millimeter millimetre", 1e3},
      {"cm centimeter centimetre", 1e4},
      {"inch inches", 25400},
      {"m meter metre", 1e6},
  });
  std::string name = lowercase(trim(unit));
  if (name.size() > 5 && name.ends_with('s') && name != "inches") name.pop_back();
  for (const auto& [names, micrometres] : units) {
    if (std::ranges::count(split(names, " "), name) > 0) return micrometres;
  }
  return std::nullopt;
}

std::optional<double> typical_pitch(const std::vector<Column>& columns) {
  return pitch_of(by_point(columns));
}

void check_geometry(const std::vector<Column>& columns, std::string_view source,
                    std::vector<std::string>& warnings) {
  const ColumnsByPoint points = by_point(columns);
  const auto pitch = pitch_of(points);
  if (pitch && *pitch <= 1 + 1e-6) {
    warnings.push_back(fmt::format(
        "{} puts sites {:.3g} µm apart, so its unit cannot be µm. Far too many channels are then "
        "neighbours, and of spikes that coincide on them only one is kept; give the positions in "
        "µm, or state their unit as in \"x (mm)\", or scale {} to match",
        source, *pitch, "radius"_option));
  }

  // A tetrode's wires are four columns in a row, or stand clear of every other point.
  const bool stand_clear = !pitch || *pitch > usual_radius;
  const std::vector<int>* example = nullptr;
  std::size_t crowded = 0;
  for (const auto& [point, sharing] : points) {
    const bool is_tetrode =
        sharing.size() <= 4 && (stand_clear || is_run_of_four(columns, sharing));
    if (sharing.size() == 1 || is_tetrode) continue;
    crowded += sharing.size();
    if (example == nullptr || sharing[0] < (*example)[0]) example = &sharing;
  }
  if (example == nullptr) return;
  warnings.push_back(fmt::format(
      "{} puts {} columns at the same position and shank as another, such as {}, and they are no "
      "tetrodes. They are then neighbours wherever they really lie, and of spikes that coincide on "
      "them only one is kept; pass {} with the true positions and shanks",
      source, crowded, name_columns(*example), "probe"_option));
}

}  // namespace spikefront::io::internal
