#pragma once

#include <cstdint>

#include "spikefront/core/list.hpp"
#include "spikefront/core/sign.hpp"
#include "spikefront/detail/crossings.hpp"

namespace spikefront {

/// A crossing's `value` is its kind.
template <class Space>
using CrossingList = List<Crossing, Space>;

template <class T, class Space>
struct CrossingOptions {
  Direction direction = Direction::rising;  ///< Not `both`.
  /// Per channel; by default the level. A release above its level counts as the level.
  detail::KeptSpan<T, Space> releases{};
  /// Each channel's last sample of the buffer before, from `copy_column`. By default NaN.
  detail::KeptSpan<T, Space> previous{};
  SampleRange range{};  ///< The samples to scan.
  Order order = Order::by_time;
  /// If given with `Order::by_channel`, receives where each channel's entries start, and their end.
  Span<std::int64_t, Space> channel_offsets{};
};

namespace detail {

inline void check_one_direction(Direction direction) {
  require(direction != Direction::both, "direction is both, but must be rising or falling here");
}

}  // namespace detail

/// Lists the up crossings, `s·x[t-1] < level <= s·x[t]`, and the down crossings,
/// `s·x[t-1] >= release > s·x[t]`.
///
/// `levels` has one value per channel and is compared with `s·x`, so a falling level of 50 is
/// crossed at -50. Nothing crosses to or from a NaN. A list that is too small holds the first
/// crossings, and its counts say so. Does not wait.
template <class T, class Space, Real Value = std::remove_const_t<T>>
void find_crossings(Context<Space>& context, Traces<T, Space> traces,
                    detail::Given<Span<const Value, Space>> levels,
                    detail::Given<ListRef<Crossing, Space>> crossings,
                    const detail::Given<CrossingOptions<Value, Space>>& options = {}) {
  const detail::SearchOutput<Crossing, Space> output{crossings, options.order,
                                                     options.channel_offsets};
  detail::check_traces("traces", traces);
  detail::check_size("levels", levels, traces.channels, "channel");
  detail::check_size_if_given("releases", options.releases, traces.channels, "channel");
  detail::check_size_if_given("previous", options.previous, traces.channels, "channel");
  detail::check_one_direction(options.direction);
  detail::check_range("range", options.range);
  detail::check_output("crossings", output, traces.channels);
  detail::run(context, detail::CrossingsJob<Value, Space>{
                           traces, levels.data(),
                           options.releases.empty() ? levels.data() : options.releases.data(),
                           detail::data_if_given(options.previous), options.direction,
                           options.range.within(traces.range()), output});
}

/// The same, but waits and returns the whole list, exactly sized.
template <class T, class Space, Real Value = std::remove_const_t<T>>
[[nodiscard]] CrossingList<Space> find_crossings(
    Context<Space>& context, Traces<T, Space> traces,
    detail::Given<Span<const Value, Space>> levels,
    const detail::Given<CrossingOptions<Value, Space>>& options = {}) {
  detail::check_traces("traces", traces);
  return detail::whole_list<Crossing>(context, detail::usual_capacity(traces), [&](auto crossings) {
    find_crossings(context, traces, levels, crossings, options);
  });
}

struct ExtremaOptions {
  Direction direction = Direction::rising;  ///< `rising` finds maxima, and `falling` minima.
};

/// For each interval, finds the sample with the largest `s·x`, and `x` there.
///
/// The first of equals wins, and NaN is passed over, as is whatever lies outside `traces`. An
/// interval with nothing left gives its `start` and NaN. Does not wait.
template <class T, class Space, Real Value = std::remove_const_t<T>>
void find_extrema(Context<Space>& context, Traces<T, Space> traces,
                  detail::Given<Span<const Stretch, Space>> intervals,
                  detail::Given<Span<Extremum<Value>, Space>> extrema,
                  const ExtremaOptions& options = {}) {
  detail::check_traces("traces", traces);
  detail::check_size("extrema", extrema, intervals.size(), "interval");
  detail::check_one_direction(options.direction);
  if (intervals.empty()) return;
  detail::run(context, detail::ExtremaJob<Value, Space>{traces, intervals, extrema.data(),
                                                        options.direction});
}

/// Copies one sample of every channel, to be the next buffer's `previous`. Does not wait.
template <class T, class Space>
void copy_column(Context<Space>& context, Traces<T, Space> traces, std::int64_t sample,
                 detail::Given<Span<std::remove_const_t<T>, Space>> column) {
  detail::check_traces("traces", traces);
  detail::check_size("column", column, traces.channels, "channel");
  detail::require(traces.range().contains(sample), "sample {} is not in the traces' [{}, {})",
                  sample, traces.range().start, traces.range().stop);
  copy(context, traces.slice({sample, sample + 1}),
       traces.is_time_major() ? time_major<Space>(column.data(), traces.channels, 1)
                              : channel_major<Space>(column.data(), traces.channels, 1));
}

}  // namespace spikefront
