#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront {

/// Which intervals of a recording are no signal. `fit_blanking` suits it to a recording.
///
/// A column runs *straight* where its second difference is within one quantisation step, as that of
/// no live electrode is for long. Each array of values is empty, or has one per column of the
/// input.
struct Blanking {
  /// The stored value at which the ADC saturates, or 0 if that is not known. A sample is saturated
  /// if over 20% of the columns are at 96% of it or more, with either sign.
  double rail = 0;
  /// The samples that go with a saturated one, to either side. By default 3 ms in a stream that has
  /// a band, and else 90.
  std::optional<int> margin{};
  /// Blanks 32 or more samples over which every column runs straight, and zeros of any length that
  /// the columns jump to.
  bool gaps = true;
  std::vector<SampleRange> excluded{};  ///< Blanked too. In any order, and they may overlap.
  /// Those that decide on saturation and gaps. By default a stream's chosen columns, or all.
  std::vector<std::int32_t> columns{};
  std::vector<double> offsets{};  ///< What the caller has taken off the stored values.
  /// Samples that do not follow on, as where another file begins. None is blanked, but the filter
  /// takes the jump to each for no change, as it does at the edge of a blanked interval.
  std::vector<std::int64_t> joins{};
  /// Over half of a shank that runs straight for so many samples is saturated, at whatever level.
  /// It is 0 not to look for that. By default 2 ms in a stream that has a band, and else 60.
  std::optional<int> still{};
  std::vector<std::int32_t> shanks{};  ///< -1 has no vote in that. By default all are on one.
  std::vector<double> steps{};         ///< Of quantisation. By default 1 for `int16_t`, and else 0.
  /// A column that stands still within `spreads` of `centres` is not saturated.
  std::vector<double> centres{};
  std::vector<double> spreads{};
  /// With `gaps`, a sample is one too if any of these columns has `missed_bit` set, as a status
  /// word of SpikeGLX has.
  std::vector<std::int32_t> status_columns{};
  int missed_bit = 11;

  friend bool operator==(const Blanking&, const Blanking&) = default;
};

/// An interval that is blanked, with a bit for each cause.
struct Blanked {
  static constexpr std::int16_t saturated = 1;
  static constexpr std::int16_t gap = 2;
  static constexpr std::int16_t excluded = 4;
  static constexpr std::int16_t artefact = 8;

  SampleRange range{};
  std::int16_t causes = 0;

  friend bool operator==(const Blanked&, const Blanked&) = default;
};

/// In a `BlankMask`: one of the `joins`, which is not blanked for that.
inline constexpr std::int16_t join_mark = INT16_MIN;

/// One channel of adjoining values, numbered as the traces are: for each sample the causes for
/// which it is `Blanked`, or else `join_mark` or 0. An artefact, which is found after the filter,
/// adds its bit to any of those. A sample that the mask lacks is not blanked.
template <class Space>
using BlankMask = Traces<const std::int16_t, Space>;

}  // namespace spikefront
