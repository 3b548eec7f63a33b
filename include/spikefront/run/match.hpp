#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "spikefront/io/sorting.hpp"
#include "spikefront/run/detect.hpp"
#include "spikefront/stream/matcher.hpp"

namespace spikefront::run {

struct MatchingOptions {
  RunOptions run{};
  /// Its `motion` moves the templates, and not the traces. By default a first pass estimates it,
  /// and with "none" the tissue is taken to be at rest.
  ProcessingOptions processing{};
  std::filesystem::path sorting{};  ///< A phy or Kilosort folder, whose units are learnt.
  std::filesystem::path units{};    ///< Or else a result of `match`, whose units are used again.
  double threshold = 7;             ///< As in `MatchOptions`.
  int rounds = 5;
  Polarity polarity = Polarity::negative;  ///< Of the peaks that the drift is estimated from.
};

struct MatchPlan : Plan {
  MatchingOptions options{};
  PreprocessOptions preprocess{};  ///< The steps before the whitening.
  io::Sorting sorting{};           ///< Without the clusters that are noise.
  /// Its columns are among those of `preprocess`. If there is none, a run learns the `sorting`.
  std::optional<UnitBank> units{};
  /// From where this recording has the tissue at rest. If there is none, a run estimates it.
  std::optional<Motion> motion{};
  std::optional<DetectPlan> drift_detection{};  ///< How it does that.
  /// Whether the `units` were learnt on another recording, so that the tissue may have moved since.
  bool has_foreign_units = false;
};

/// The next spikes of a run, in the context's memory space. It is valid during the sink's call, and
/// for the work that the sink enqueues on the context. A spike's `channel` counts `bank.units`.
template <class Space>
struct UnitBatch : Matches<Space> {
  const UnitBank& bank;
};

/// Opens the input, reads the sorting or the units, and settles the channels and the preprocessing.
/// Throws `io::FileError` for a sorting or for units that are not of this recording's kind.
[[nodiscard]] MatchPlan plan_match(const Input& input, const MatchingOptions& options,
                                   const Observer& observer = {});

/// Estimates the drift and learns the units, as far as the plan lacks those, and hands every spike
/// to `sink`, once and in order. Waits.
template <class Space>
Summary match(Context<Space>& context, const MatchPlan& plan,
              const detail::Given<std::function<void(const UnitBatch<Space>&)>>& sink,
              const Observer& observer = {});

/// Writes the files of `spikefront match`.
Summary match(const MatchPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
