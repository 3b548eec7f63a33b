#pragma once

#include <cstdint>
#include <optional>

#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/pimpl.hpp"
#include "spikefront/match.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront {

struct MatcherOptions {
  /// By default the bank's. To add blanking, hum or artefacts, start from a copy of those.
  std::optional<PreprocessOptions> preprocess{};
  MatchOptions match{};  ///< Live, it can have no `motion`.
  SampleRange range{};   ///< The samples to report. Not for live mode.
  /// Settles each spike within 1 ms of the end of its template, and reserves the worst case, after
  /// which a push neither waits nor allocates, and can be captured in a CUDA graph. The filter has
  /// to be causal, as it is for units that were learnt with `LearnOptions::live`.
  bool live = false;
  /// Live mode: the most that `set_displacement` will be given, in µm to either side.
  double max_displacement = 0;

  friend bool operator==(const MatcherOptions&, const MatcherOptions&) = default;
};

/// What a push made final. Both views are valid until the next push.
template <class Space>
struct Matches {
  /// Whole, and ordered by sample and then unit. Offline, its `capacity` is the number of spikes.
  ListRef<TemplateFit, Space> spikes;
  /// Whitened and time-major. They cover what the recording has of each spike's template.
  Traces<const float, Space> traces;
};

/// Preprocessing, whitening and template matching over a stream of `int16_t` or `float`.
///
/// Offline it finds the spikes that a `TemplateMatcher` would in the whole recording. In either
/// mode they are the same however the stream is cut into chunks.
template <Matchable In, class Space>
class Matcher {
 public:
  /// For chunks of `columns` columns and up to `max_chunk` samples. Waits.
  Matcher(Context<Space>& context, int columns, std::int64_t max_chunk, const UnitBank& bank,
          const MatcherOptions& options = {});

  /// The samples to push, as for a `Detector`.
  SampleRange input_range() const;
  /// The number of the first sample of the next chunk. After a capture or a replay, it needs a
  /// `catch_up`.
  std::int64_t next_sample() const;
  /// A spike at `p` is returned by the push that brings sample `p + latency()`, or an earlier one.
  std::int64_t latency() const;
  /// In live mode, the capacity of every list of spikes that is returned.
  std::int64_t capacity() const;

  /// Live mode: where the tissue lies for later pushes and replays, in µm for each channel. Each
  /// unit takes the value of its own. Waits.
  void set_displacement(Context<Space>& context,
                        detail::Given<Span<const double, Host>> displacement);

  /// Takes the next samples as a `Detector` does, and returns the spikes that are now final.
  /// Offline it waits. In live mode it does not, given device or pinned memory.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Matches<Space> push(Context<Space>& context, Traces<U, From> chunk) {
    return push_chunk(context, chunk);
  }

  /// Ends the stream, and returns the rest. Waits.
  [[nodiscard]] Matches<Space> finish(Context<Space>& context);

  /// What is blanked among the traces that were last returned, and valid as long as they are.
  BlankMask<Space> blanked();

  /// Starts a new stream at `first_sample`, as after dropped buffers or `finish`. The displacement
  /// stays, and captured graphs stay valid. Waits.
  void reset(Context<Space>& context, std::int64_t first_sample);

  /// Live mode: the result of the last push or replay. After a capture or a replay, call it before
  /// using the `first_sample` of any further traces. Waits.
  Matches<Space> catch_up(Context<Space>& context);

 private:
  Matches<Space> push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk);

  class State;
  detail::Pimpl<State> state_;
};

}  // namespace spikefront
