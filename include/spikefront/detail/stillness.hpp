#pragma once

// Whether a column has stopped recording, whatever it holds and in whatever unit.

#include <cstdint>
#include <type_traits>

#include "spikefront/core/traces.hpp"
#include "spikefront/detail/clock.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// What the rules know of one column, in the values that they are given.
template <class In>
struct StillColumn {
  using T = std::conditional_t<std::is_integral_v<In>, float, In>;

  std::int32_t index;
  T zero;  ///< What a stored 0 is.
  T step;
  T centre;
  T spread;

  /// Second differences are whole steps, so half a step more allows for any rounding of them. A
  /// line that was drawn in floating point is straight but for the last bits of a `float`.
  SPIKEFRONT_HD bool is_straight(T first, T second, T third) const {
    const T rounding = std::is_integral_v<In> ? T(0) : T(0x1p-21) * magnitude(second);
    return magnitude((third - second) - (second - first)) <= T(1.5) * step + rounding;
  }
};

/// Stored values, with as many before the samples that are asked about as the recording has.
template <class In, class Space>
struct Stillness {
  using Column = StillColumn<In>;
  using T = typename Column::T;

  /// The steps against which a jump is measured.
  static constexpr int usual_steps = 16;

  Traces<const In, Space> stored;
  SampleClock clock;

  SPIKEFRONT_HD T value(const Column& column, std::int64_t t) const {
    return static_cast<T>(stored(column.index, t));
  }

  /// Whether there are so many samples that end at `t`.
  SPIKEFRONT_HD bool has(std::int64_t t, int samples) const {
    return t + 1 - samples >= stored.first_sample && !clock.is_filler(t + 1 - samples);
  }

  /// Over the samples that end at `t`.
  SPIKEFRONT_HD bool runs_straight(const Column& column, std::int64_t t, int samples) const {
    for (std::int64_t end = t; end > t + 2 - samples; --end) {
      if (!column.is_straight(value(column, end - 2), value(column, end - 1), value(column, end)))
        return false;
    }
    return true;
  }

  /// Whether it has stood still up to `t`, at a value that it does not usually have.
  SPIKEFRONT_HD bool is_saturated(const Column& column, std::int64_t t, int samples) const {
    const T last = value(column, t);
    return last != column.zero && magnitude(last - column.centre) >= column.spread &&
           runs_straight(column, t, samples);
  }

  /// Whether the step to `t` is over five times as large as those before it.
  SPIKEFRONT_HD bool jumps(const Column& column, std::int64_t t) const {
    const auto step_to = [&](std::int64_t end) {
      return magnitude(value(column, end) - value(column, end - 1));
    };
    T sum = 0;
    for (int age = 1; age <= usual_steps; ++age) sum += step_to(t - age);
    return step_to(t) > 5 * (sum / usual_steps + column.step);
  }
};

}  // namespace spikefront::detail
