// How the tissue of one recording is found again in another.

#include "motion/depth_profile.hpp"

#include <algorithm>
#include <cmath>

#include "motion/drift_profiles.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/drift.hpp"

namespace spikefront {
namespace detail {
namespace {

static_assert(DepthProfile::step == raster_step);
constexpr int most_profile_rows = 1 << 16;

/// With all bins as one.
Strips summed_at_rest(const Raster& raster, const Strips& strips, const Drift& drift) {
  Strips summed;
  for (const auto& [number, strip] : strips) {
    for (int bin = 0; bin < raster.bins(); ++bin) {
      if (strip.spikes_by_bin[bin] == 0) continue;
      const double time = raster.bin_centre(bin);
      const double depth = (number + 0.5) * strip_height;
      const std::int64_t first =
          std::int64_t{number} * strip_rows -
          std::llround(drift.at(time, depth - drift.at(time, depth)) / raster_step);
      const auto lower = static_cast<int>(floor_div(first, strip_rows));
      const std::array targets{&strip_in(summed, lower, 1), &strip_in(summed, lower + 1, 1)};
      for (int row = 0; row < strip_rows; ++row) {
        const std::int64_t to = first + row - std::int64_t{lower} * strip_rows;
        targets[to / strip_rows]->amplitudes[to % strip_rows] +=
            strip.amplitudes[std::int64_t{bin} * strip_rows + row];
      }
    }
  }
  return summed;
}

/// The rows from `bottom` on.
Profile rows_of(const DepthProfile& profile, double bottom, std::int64_t rows) {
  Profile values(rows);
  std::ranges::copy(profile.values,
                    values.begin() + std::llround((profile.bottom - bottom) / raster_step));
  return values;
}

std::optional<Offset> offset_between(const DepthProfile& earlier, const DepthProfile& later) {
  for (const DepthProfile* profile : {&earlier, &later}) {
    require(std::abs(profile->bottom) < 1e15 &&
                std::ranges::all_of(profile->values, [](float v) { return std::abs(v) < 1e9; }),
            "a profile by depth holds a NaN, an infinity, or more than 10^9");
    if (std::ranges::count(profile->values, 0) == std::ssize(profile->values)) return std::nullopt;
  }
  if (earlier == later) return Offset{};
  const double bottom = std::min(earlier.bottom, later.bottom);
  const std::int64_t rows = std::llround(std::abs(earlier.bottom - later.bottom) / raster_step) +
                            std::max(std::ssize(earlier.values), std::ssize(later.values));
  if (rows > std::int64_t{2} * most_profile_rows) return std::nullopt;
  return step_between(rows_of(earlier, bottom, rows), rows_of(later, bottom, rows), false,
                      [&](int row) { return bottom + row * raster_step; });
}

}  // namespace

DepthProfile profile_at_rest(Context<Host>& context, const Raster& raster, const Strips& strips,
                             const Drift& drift) {
  const Strips summed = summed_at_rest(raster, strips, drift);
  const DriftImage image(context, summed, 1, raster.median_amplitude() * raster.bins(), step_blur);
  DepthProfile profile{image.depth_of(0)};
  const auto place_of = [&](int row) {
    return std::llround((image.depth_of(row) - profile.bottom) / raster_step);
  };
  if (place_of(image.rows() - 1) >= most_profile_rows) return {};
  profile.values.resize(place_of(image.rows() - 1) + 1);
  for (int row = 0; row < image.rows(); ++row) profile.values[place_of(row)] = image[0][row];
  return profile;
}

}  // namespace detail

std::optional<Drift> drift_since(const DepthProfile& earlier, Drift later) {
  const auto offset = detail::offset_between(earlier, later.profile);
  if (!offset) return std::nullopt;
  later.profile = earlier;
  if (*offset == detail::Offset{}) return later;
  if (later.empty()) {
    const double length = static_cast<double>(earlier.values.size()) * DepthProfile::step;
    later = {{0}, {earlier.bottom, earlier.bottom + length}, {0, 0}, "", {}, earlier};
  }
  for (double& depth : later.depths) depth = offset->origin_of(depth);
  for (std::size_t i = 0; i < later.displacement.size(); ++i)
    later.displacement[i] += offset->at(later.depths.at(i % later.depths.size()));
  return later;
}

}  // namespace spikefront
