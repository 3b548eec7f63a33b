#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// An interval that is no signal.
struct Fault {
  enum class Cause : std::uint8_t { saturated, gap, artefact, excluded };
  static constexpr std::array<std::string_view, 4> names{"saturation", "gaps", "artefacts",
                                                         "exclusions"};

  SampleRange samples;
  std::int32_t causes;  ///< As in `Blanked`.
  /// It is stored as it stands. Only results of release 1.1 have faults that are not.
  std::int32_t blanked = 1;

  Cause cause() const {
    if ((causes & Blanked::excluded) != 0) return Cause::excluded;
    if ((causes & Blanked::gap) != 0) return Cause::gap;
    return (causes & Blanked::saturated) != 0 ? Cause::saturated : Cause::artefact;
  }
};

/// The hum that a run subtracts, as the report shows it.
struct SubtractedHum {
  std::vector<double> sizes{};  ///< The RMS of each column's; 0 for one that is not used.
  std::vector<double> cycle{};  ///< Of the column with the largest.
};

/// What a run has found wrong with its range of a recording.
struct Quality {
  /// For each column, and `unjudged` only where it is not neural. Whether faulty ones were dropped
  /// shows in the columns that were used.
  std::vector<ChannelState> states{};
  bool judged = false;              ///< Whether any channel was tested.
  bool delays_uncorrected = false;  ///< The channels were sampled in turn, and still are.
  bool knows_saturation = false;    ///< It was looked for, in this pass or an earlier command's.
  std::vector<Fault> faults{};      ///< Those of one kind are in order.
  std::optional<double> hum_frequency{};  ///< As in `Plan`.
  SubtractedHum hum{};                    ///< Empty if none is.

  /// In order and apart.
  std::vector<SampleRange> blanked() const;
  /// Only for the faults of `add_blanked`.
  bool is_blanked(std::int64_t sample) const;
  /// Takes the intervals of a stream's latest mask, which may overlap the one before.
  void add_blanked(const std::vector<Blanked>& intervals, SampleRange range);
  /// Adds the faults of the next range, which starts at `cut`.
  void append(const Quality& next, std::int64_t cut);
  /// A sentence on what is blanked of `range`, or "" if nothing is.
  std::string blanked_in_words(SampleRange range, double sample_rate) const;
};

/// What is known before the pass.
Quality quality_of(const Plan& plan, const PreprocessOptions& processing);

}  // namespace spikefront::run
