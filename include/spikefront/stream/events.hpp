#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/pimpl.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront {

/// The samples `[onset, offset)` of one channel, from an up crossing to the next down crossing.
template <Real T>
struct Event {
  std::int64_t onset;
  std::int64_t offset;  ///< -1 if the stream ended first.
  std::int32_t channel;
  std::int64_t peak;  ///< The sample with the largest `s·x`; the first of equals.
  T value;            ///< `x` there.
  Direction direction;

  friend constexpr bool operator==(const Event&, const Event&) = default;
};

/// A chunk has *columns*; the chosen ones become the *channels* of the events, numbered from 0.
/// Each array is empty, or has a value per channel.
struct EventOptions {
  std::vector<std::int32_t> columns{};  ///< By default all, in order.
  std::vector<double> gains{};
  Direction direction = Direction::rising;  ///< `both` follows each direction by itself.
  std::vector<double> releases{};           ///< None above its level. By default the levels.
  std::int64_t min_duration = 0;            ///< Shorter events are left out. In samples.
  /// After an event that is kept, an up crossing before `offset + refractory` opens nothing.
  std::int64_t refractory = 0;
  std::int64_t first_sample = 0;  ///< The number of the stream's first sample.
};

/// Follows events across the chunks of a stream of `In`. How the stream is cut changes nothing.
template <Stored In, class Space>
class EventTracker {
 public:
  using value_type = Computed<In>;
  using Events = std::vector<Event<value_type>>;

  /// For chunks of `columns` columns. `levels` has a value per channel and, like the releases, is
  /// compared with `s·x`: a falling level of 50 is crossed at -50. Waits.
  EventTracker(Context<Space>& context, int columns, const std::vector<double>& levels,
               const EventOptions& options = {});

  int channels() const;
  /// The number of the first sample of the next chunk.
  std::int64_t next_sample() const;

  /// The events that are open now, with their peaks so far, in no particular order.
  Events open_events() const;

  /// Takes the next samples, any number in either layout, and checks their numbers as a `Detector`
  /// does. Returns the events that they close: by offset, then channel, rising before falling.
  /// Waits, so the chunk's memory is free on return.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Events push(Context<Space>& context, Traces<U, From> chunk) {
    return push_chunk(context, chunk);
  }

  /// Ends the stream, and returns the events that are still open, whatever their length: by onset,
  /// then channel, rising before falling.
  [[nodiscard]] Events finish();

 private:
  Events push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk);

  class State;
  detail::Pimpl<State> state_;
};

}  // namespace spikefront
