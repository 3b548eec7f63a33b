#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "spikefront/core/units.hpp"
#include "spikefront/detail/given.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

struct LearnOptions {
  /// Cuts the templates 0.83 ms after the trough and not 1.33 ms, so that a live stream need not
  /// wait for the rest, and makes the filter causal, as it will be there.
  bool live = false;
  double radius = 150;    ///< A template's channels lie within so many µm of the unit.
  int least_spikes = 10;  ///< A unit with fewer is left out.
  int most_spikes = 500;  ///< Are averaged for each 5 µm of displacement, spread evenly in time.
  Motion motion{};        ///< Its times count from sample 0. By default the tissue is at rest.

  friend bool operator==(const LearnOptions&, const LearnOptions&) = default;
};

struct LearntUnits {
  UnitBank bank{};                     ///< Its units ascend by id.
  std::vector<std::int64_t> sparse{};  ///< The ids that are left out for too few spikes.
  /// Those whose spikes have no waveform in common, as when they are of another recording.
  std::vector<std::int64_t> shapeless{};
};

/// Learns the templates of the units that fired at `samples`, which ascend, and have these `ids`.
/// Each is centred on its peak, within 0.67 ms of the samples. Spikes that are blanked, or
/// too near an end, are passed over. docs/matching.md has the method.
///
/// `sites` has one for each channel. The `matrix` of `preprocess` is the whitening, and is fitted
/// if there is none. It reads the interval that has the spikes once, and parts of it twice. Waits.
template <Matchable In, class Space>
[[nodiscard]] LearntUnits learn_units(Context<Space>& context, const Source<In>& source,
                                      PreprocessOptions preprocess, const std::vector<Site>& sites,
                                      detail::Given<Span<const std::int64_t, Host>> samples,
                                      detail::Given<Span<const std::int64_t, Host>> ids,
                                      const LearnOptions& options = {});

/// Whitened traces, of which any range can be had piece by piece.
template <class Space>
struct WhitenedSource {
  using Sink = std::function<void(Traces<const float, Space>, BlankMask<Space>)>;

  std::int64_t samples = 0;
  double sample_rate = 0;  ///< In Hz.
  /// Hands the sink the whole range in order, with the samples numbered as in the recording.
  std::function<void(SampleRange, const Sink&)> read{};
};

/// The same for traces that are whitened already. The bank has no steps, until `set_preprocess`.
template <class Space>
[[nodiscard]] LearntUnits learn_units(Context<Space>& context, const WhitenedSource<Space>& source,
                                      const std::vector<Site>& sites,
                                      detail::Given<Span<const std::int64_t, Host>> samples,
                                      detail::Given<Span<const std::int64_t, Host>> ids,
                                      const LearnOptions& options = {});

}  // namespace spikefront
