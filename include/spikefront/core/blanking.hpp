#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront {

/// Which intervals of a recording are no signal.
struct Blanking {
  /// The stored value at which the ADC saturates, or 0 not to look for that. A sample is saturated
  /// if over 20% of the columns are at 96% of it or more, with either sign.
  double rail = 0;
  /// The samples that go with a saturated one, to either side. By default 3 ms in a stream that has
  /// a band, and else 90.
  std::optional<int> margin{};
  bool gaps = true;  ///< Blanks 32 or more samples in a row at which every column stores 0.
  std::vector<SampleRange> excluded{};  ///< Blanked too. In any order, and they may overlap.
  /// Those that decide on saturation and gaps. By default a stream's chosen columns, or all.
  std::vector<std::int32_t> columns{};
  /// Empty, or for each column of the input what the caller has taken off its stored values.
  std::vector<double> offsets{};
  /// Samples at which another file begins. None is blanked, but the filter takes the jump to each
  /// for no change, as it does at the edge of a blanked interval.
  std::vector<std::int64_t> joins{};

  friend bool operator==(const Blanking&, const Blanking&) = default;
};

/// An interval that is blanked, with a bit for each cause.
struct Blanked {
  static constexpr std::int16_t saturated = 1;
  static constexpr std::int16_t gap = 2;
  static constexpr std::int16_t excluded = 4;

  SampleRange range{};
  std::int16_t causes = 0;

  friend bool operator==(const Blanked&, const Blanked&) = default;
};

/// In a `BlankMask`: one of the `joins`, which is not blanked.
inline constexpr std::int16_t join_mark = INT16_MIN;

/// One channel of adjoining values, numbered as the traces are: for each sample the causes for
/// which it is `Blanked`, or else `join_mark` or 0. A sample that the mask lacks is not blanked.
template <class Space>
using BlankMask = Traces<const std::int16_t, Space>;

}  // namespace spikefront
