#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/pimpl.hpp"
#include "spikefront/detail/stream/stage.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/stream/noise.hpp"
#include "spikefront/stream/options.hpp"
#include "spikefront/templates.hpp"

namespace spikefront {

/// What a push made final. Both views are valid until the next push.
template <Real T, class Space>
struct Detection {
  /// Whole, and ordered by time. Offline, its `capacity` is the number of spikes.
  ListRef<T, Space> spikes;
  /// Preprocessed and time-major. They cover what the recording has of `[p - before, p + after)`
  /// for each spike. In live mode, copies of the first sample come before the recording.
  Traces<const T, Space> traces;
};

namespace detail {

inline void check_span_covers(int before, int after, const TemplateOptions& wanted) {
  require(wanted.before <= before && wanted.width - wanted.before <= after,
          "the templates have {} samples before a spike and {} from it on, but the detector's "
          "before and after are only {} and {}",
          wanted.before, wanted.width - wanted.before, before, after);
}

}  // namespace detail

/// Preprocessing, peak candidates and deduplication over a stream of `In`.
///
/// It finds the spikes that one buffer with the whole recording would give, however the stream is
/// cut into chunks, and loses none at any rate.
template <Stored In, class Space>
class Detector {
 public:
  using value_type = Computed<In>;
  using Result = Detection<value_type, Space>;

  /// For chunks of `columns` columns and up to `max_chunk` samples. `heights` has a value per
  /// channel, in the unit that the gains give, and +infinity skips a channel. Waits.
  Detector(Context<Space>& context, int columns, std::int64_t max_chunk,
           detail::Given<Span<const value_type, Host>> heights, const DetectorOptions& options = {})
      : Detector(context, columns, max_chunk, heights, options, {}) {}

  /// For the library's own use: runs `more` after the stages that the options ask for.
  Detector(Context<Space>& context, int columns, std::int64_t max_chunk,
           Span<const value_type, Host> heights, const DetectorOptions& options,
           detail::Stages<value_type, Space> more);

  int channels() const;
  /// The samples to push: the first chunk starts at `start`, and the last ends at `stop` or at the
  /// end of the recording. Runs over adjoining ranges then concatenate to the whole run.
  SampleRange input_range() const;
  /// The number of the first sample of the next chunk. After a capture or a replay, it needs a
  /// `catch_up`.
  std::int64_t next_sample() const;
  /// A spike at `p` is returned by the push that brings sample `p + latency()`, or an earlier one.
  std::int64_t latency() const;
  /// In live mode, the capacity of every list of spikes that is returned.
  std::int64_t capacity() const;

  /// The heights for the spikes that later pushes and replays return, and for their rivals. Does
  /// not wait, unless host memory is not pinned.
  void set_heights(Context<Space>& context, detail::Given<Span<const value_type, Host>> heights) {
    copy_heights<Host>(context, heights);
  }
  void set_heights(Context<Space>& context, detail::Given<Span<const value_type, Device>> heights)
    requires std::same_as<Space, Device>
  {
    copy_heights<Device>(context, heights);
  }

  /// Takes the next samples, in either layout, whatever their `first_sample`, and returns the
  /// spikes that are now final, numbered as in the recording.
  ///
  /// Offline it waits, so the chunk's memory is free on return. In live mode it does not, given
  /// device or pinned memory, which is then free once the context's stream has passed the push.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Result push(Context<Space>& context, Traces<U, From> chunk) {
    return push_chunk(context, chunk);
  }

  /// As `push`, but refuses a chunk whose `first_sample` is not `next_sample()`.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Result push_checked(Context<Space>& context, Traces<U, From> chunk) {
    detail::check_chunk_is_next(chunk, next_sample());
    return push(context, chunk);
  }

  /// Ends the stream, and returns the rest. Waits.
  [[nodiscard]] Result finish(Context<Space>& context);

  /// What is blanked among the traces that were last returned, and valid as long as they are.
  BlankMask<Space> blanked();

  /// Adds the spikes that the last push or `finish` returned to the units that `labels` name, as
  /// `Templates::add` does. Refuses templates that reach beyond the detector's `before` and
  /// `after`. Does not wait, and in live mode it can be captured with the push.
  template <Real Sum>
  void add_to(Context<Space>& context, Templates<Space, Sum>& templates,
              detail::Given<Span<const std::int32_t, Space>> labels) {
    const Result found = latest_for(templates.options());
    templates.add(context, found.traces, found.spikes, labels);
  }

  /// Starts a new stream at `first_sample`, as after dropped buffers, a NaN or `finish`. Spikes
  /// that were not final yet are dropped. The heights stay, and captured graphs stay valid. Waits.
  void reset(Context<Space>& context, std::int64_t first_sample);
  /// Starts a new stream at the start of `input_range()`. Waits.
  void reset(Context<Space>& context) { reset(context, input_range().start); }

  /// The channels on which a causal filter has met a NaN or an infinity. Until a `reset` they yield
  /// no spikes, and nor does any channel that shares a reference with one. Waits.
  [[nodiscard]] std::vector<std::int32_t> spoilt_channels(Context<Space>& context) const;

  /// Live mode: the noise of the latest `noise_samples` preprocessed samples, for `set_heights`; or
  /// nothing until the stream has had that many, or while over three quarters of them are blanked.
  /// Waits.
  [[nodiscard]] std::optional<NoiseEstimate<value_type>> running_noise(Context<Space>& context);

  /// Live mode: the last push's result, with spikes and traces numbered from the traces' start.
  ///
  /// A replay numbers its spikes as in the recording, but cannot change the `first_sample` of a
  /// view that was captured. Captured work that reads the traces at the spikes takes this instead.
  Result relative();

  /// Live mode: the result of the last push or replay. After a capture or a replay, call it before
  /// using the `first_sample` of any further traces. Waits.
  Result catch_up(Context<Space>& context);

 private:
  template <class From>
  void copy_heights(Context<Space>& context, Span<const value_type, From> heights) {
    detail::check_size("heights", heights, channels(), "channel");
    copy(context, heights, own_heights());
  }

  Span<value_type, Space> own_heights();
  Result push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk);
  Result latest_for(const TemplateOptions& span);

  class State;
  detail::Hidden<State> state_;
};

}  // namespace spikefront
