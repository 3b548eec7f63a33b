#pragma once

#include <cstdint>
#include <vector>

#include "run/base/messages.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// An interval that is no signal. Saturation that is not blanked comes without its margins.
struct Fault {
  enum class Cause : std::uint8_t { saturated, gap, excluded };

  SampleRange samples;
  std::int32_t causes;   ///< As in `Blanked`.
  std::int32_t blanked;  ///< 1 or 0. It is stored as it stands.

  Cause cause() const {
    if ((causes & Blanked::excluded) != 0) return Cause::excluded;
    return (causes & Blanked::gap) != 0 ? Cause::gap : Cause::saturated;
  }
};

/// What a run has found wrong with its range of a recording.
struct Quality {
  /// For each column, and `unjudged` only where it is not neural. Whether dead and noisy ones were
  /// dropped shows in the columns that were used.
  std::vector<ChannelState> states{};
  bool judged = false;              ///< Whether any channel was tested for being dead or noisy.
  bool delays_uncorrected = false;  ///< The channels were sampled in turn, and still are.
  bool knows_saturation = false;    ///< It was looked for, in this pass or an earlier command's.
  std::vector<Fault> faults{};      ///< Those of one kind are in order.

  /// In order and apart.
  std::vector<SampleRange> blanked() const;
  /// Adds the faults of the next range, which starts at `cut`.
  void append(const Quality& next, std::int64_t cut);
  /// Of what is not blanked. `blanks_gaps` says whether the run blanks gaps of zeros.
  void warn_of_faults(const io::Recording& recording, bool blanks_gaps, const Warner& warn) const;
};

/// Saturated frames this near are one episode.
inline constexpr std::int64_t episode_slack = 180;

/// What is known before the pass.
Quality quality_of(const Plan& plan, const PreprocessOptions& processing);

}  // namespace spikefront::run
