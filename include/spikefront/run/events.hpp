#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "spikefront/run/plan.hpp"
#include "spikefront/stream/events.hpp"

namespace spikefront::run {

/// Give a `level` or a `bit`. Levels are as the signal reads: unfiltered, times the gain.
struct EventsOptions {
  RunOptions run{};
  std::vector<int> channels{};  ///< The columns to follow.
  bool sync = false;            ///< Also follow every sync column.
  std::optional<double> level{};
  std::optional<double> release{};  ///< By default the level.
  std::optional<int> bit{};         ///< Of a digital word.
  Direction direction = Direction::rising;
  double min_ms = 0;
  double refractory_ms = 0;
};

struct EventsPlan : Plan {
  EventsOptions options{};
  std::vector<std::int32_t> columns{};  ///< Ascending. An event's `channel` indexes them.
  /// As `EventTracker` takes them. A bit is followed as a signal of +1 and -1.
  std::vector<double> levels{};
  EventOptions tracking{};
};

/// Opens the input, and settles the columns and the levels.
[[nodiscard]] EventsPlan plan_events(const Input& input, const EventsOptions& options,
                                     const Observer& observer = {});

/// Hands the events to `sink` as they close, and at the end those that are still open. Waits.
template <class Space>
Summary events(Context<Space>& context, const EventsPlan& plan,
               const std::function<void(std::span<const Event<double>>)>& sink,
               const Observer& observer = {});

/// Writes the files of `spikefront events`.
Summary events(const EventsPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
