#pragma once

// The weights of a corrected channel depend only on the point at which it is resampled. So one
// table has a row for every µm of each column of sites, and serves any displacement.
//
// A channel's *place* is its rank by shank and depth. The inputs of a row are nearby places.

#include <cstdint>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/drift.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/clock.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront::detail {

/// The samples for which a displacement is held.
inline constexpr int correction_step = 768;

/// The rows of the table that a site can take, which are 1 µm apart.
struct SiteRows {
  std::int32_t at_rest = 0;
  std::int32_t lowest = 0;
  std::int32_t highest = 0;

  SPIKEFRONT_HD std::int32_t displaced_by(double displacement) const {
    const double row = at_rest + nearest_integer(displacement);
    return row < lowest ? lowest : row < highest ? static_cast<std::int32_t>(row) : highest;
  }
};

/// The centres to either side of a value, and the share of the way from the first to the second.
struct Between {
  std::int64_t below = 0;
  std::int64_t above = 0;
  double share = 0;

  SPIKEFRONT_HD double of(double first, double second) const {
    return first + share * (second - first);
  }
};

SPIKEFRONT_HD inline Between between(const double* centres, std::int64_t count, double value) {
  std::int64_t next = 0;
  for (std::int64_t stop = count; next < stop;) {
    const std::int64_t middle = (next + stop) / 2;
    if (centres[middle] <= value) {
      next = middle + 1;
    } else {
      stop = middle;
    }
  }
  if (next == 0) return {0, 0, 0};
  if (next == count) return {next - 1, next - 1, 0};
  return {next - 1, next, (value - centres[next - 1]) / (centres[next] - centres[next - 1])};
}

/// Where a point finds its displacement among the values of all shanks.
struct DriftCourse {
  std::int64_t start = 0;  ///< Of its shank's bins, in samples, which `[bins, windows]` µm follow.
  std::int64_t bins = 0;   ///< 0 for a point that stays at rest.
  std::int64_t windows = 0;
  Between depth{};

  SPIKEFRONT_HD double displacement_at(const double* values, double sample) const {
    if (bins == 0) return 0;
    const Between time = between(values + start, bins, sample);
    const double* const earlier = values + start + bins + time.below * windows;
    const double* const later = values + start + bins + time.above * windows;
    return time.of(depth.of(earlier[depth.below], earlier[depth.above]),
                   depth.of(later[depth.below], later[depth.above]));
  }
};

/// Appends a shank's drift to the values, and returns where it starts.
std::int64_t append_drift(const Drift& drift, double sample_rate, std::vector<double>& values);
DriftCourse course_at(double depth, const Drift& drift, std::int64_t start);

struct SiteCourse {
  SiteRows rows;
  DriftCourse drift{};
};

struct CorrectionTables {
  std::vector<std::int32_t> channels;  ///< At each place.
  ChannelRows inputs;               ///< The places that each row reads, ascending. None is empty.
  std::vector<float> weights;       ///< For each of those.
  std::vector<SiteCourse> courses;  ///< For each place.
  std::vector<double> motion;
};

/// For each place, the row of its channel's displacement; or -1 for all, if there is none.
std::vector<std::int32_t> rows_for(const CorrectionTables& tables,
                                   Span<const double, Host> displacement);

/// At least one sample, numbered from 0 in `input` and `output`, which have one layout and are
/// apart. The tables are those of `CorrectionTables`.
template <class T, class Space>
struct CorrectionJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  std::int64_t first_sample;  ///< As `clock` takes it.
  SampleClock clock;
  const std::int32_t* channels;
  RowTable inputs;
  const float* weights;
  const SiteCourse* courses;
  const double* motion;
  const std::int32_t* held_rows;  ///< As from `rows_for`.

  /// The most that the samples can reach into, wherever they start.
  std::int64_t steps() const { return ceil_div(input.samples - 1, correction_step) + 1; }

  /// The samples of a step. The last may have none.
  SPIKEFRONT_HD SampleRange samples_of(std::int64_t step) const {
    const std::int64_t start = start_of(step) - clock(first_sample);
    const std::int64_t stop = start + correction_step;
    return {start < 0 ? 0 : start, stop < input.samples ? stop : input.samples};
  }

  SPIKEFRONT_HD std::int32_t row_of(int place, std::int64_t step) const {
    if (held_rows[place] >= 0) return held_rows[place];
    const std::int64_t middle = start_of(step) + correction_step / 2;
    const SiteCourse& course = courses[place];
    return course.rows.displaced_by(
        course.drift.displacement_at(motion, static_cast<double>(middle)));
  }

 private:
  SPIKEFRONT_HD std::int64_t start_of(std::int64_t step) const {
    return (floor_div(clock(first_sample), correction_step) + step) * correction_step;
  }
};

template <class T>
void run(Context<Host>& context, const CorrectionJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const CorrectionJob<T, Device>& job);

}  // namespace spikefront::detail
