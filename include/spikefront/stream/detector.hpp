#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/pimpl.hpp"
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

template <class T, class Space>
class Stage;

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
           detail::Given<Span<const value_type, Host>> heights,
           const DetectorOptions& options = {});

  /// For the library's own use: runs `more` after the stages that the options ask for.
  Detector(Context<Space>& context, int columns, std::int64_t max_chunk,
           Span<const value_type, Host> heights, const DetectorOptions& options,
           std::vector<std::unique_ptr<detail::Stage<value_type, Space>>> more);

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

  /// The thresholds for the spikes that later pushes and replays return. A negative or NaN one is
  /// refused; if it is in device memory, by the next push, as `find_peaks` does. Does not wait,
  /// unless host memory is not pinned.
  void set_heights(Context<Space>& context, detail::Given<Span<const value_type, Host>> heights) {
    detail::check_thresholds<value_type>(heights);
    copy(context, heights, thresholds(heights.size()));
  }
  void set_heights(Context<Space>& context, detail::Given<Span<const value_type, Device>> heights)
    requires std::same_as<Space, Device>
  {
    copy(context, heights, thresholds(heights.size()));
  }

  /// In µm for each channel, for the traces that later pushes and replays put out, in place of the
  /// motion of the option `drift`. With no values they follow that again. Waits.
  void set_displacement(Context<Space>& context,
                        detail::Given<Span<const double, Host>> displacement);

  /// Takes the next samples, in either layout, and returns the spikes that are now final, numbered
  /// as in the recording. It refuses a chunk that is numbered otherwise than from `next_sample()`.
  /// One that states no number is taken as the next, unless the options have a `range`.
  ///
  /// Offline it waits, so the chunk's memory is free on return. In live mode it does not, given
  /// device or pinned memory, which is then free once the context's stream has passed the push.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Result push(Context<Space>& context, Traces<U, From> chunk) {
    return push_chunk(context, chunk);
  }

  /// Ends the stream, and returns the rest. Waits.
  [[nodiscard]] Result finish(Context<Space>& context);

  /// What is blanked among the traces that were last returned, and valid as long as they are.
  BlankMask<Space> blanked();

  /// Adds the spikes that the last push or `finish` returned to the units that `labels` name, as
  /// `Templates::add` does. Does not wait, and in live mode it can be captured with the push.
  template <Real Sum>
  void add_to(Context<Space>& context, Templates<Space, Sum>& templates,
              detail::Given<Span<const std::int32_t, Space>> labels) {
    const Result found = latest();
    templates.add(context, found.traces, found.spikes, labels);
  }

  /// Starts a new stream at `first_sample`, as after dropped buffers, a NaN or `finish`. Spikes
  /// that were not final yet are dropped. The thresholds stay, and captured graphs stay valid.
  /// Waits.
  void reset(Context<Space>& context, std::int64_t first_sample);
  /// Starts a new stream at the start of `input_range()`. Waits.
  void reset(Context<Space>& context) { reset(context, input_range().start); }

  /// The channels on which a causal filter has met a NaN or an infinity since the last `reset`. For
  /// up to 64 samples after each, they and those that share their reference yield no spikes. Waits.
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
  Span<value_type, Space> thresholds(std::int64_t given);
  Result push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk);
  Result latest();

  class State;
  detail::Pimpl<State> state_;
};

}  // namespace spikefront
