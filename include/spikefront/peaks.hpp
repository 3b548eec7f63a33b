#pragma once

#include <algorithm>
#include <cstdint>

#include "spikefront/core/list.hpp"
#include "spikefront/core/sign.hpp"
#include "spikefront/detail/peaks.hpp"

namespace spikefront {

/// A peak's `value` is the signed sample.
template <Real T>
using Peak = Entry<T>;
template <Real T, class Space>
using PeakList = List<T, Space>;

template <class Space>
struct PeakOptions {
  Polarity polarity = Polarity::negative;
  SampleRange range{};  ///< The samples to scan.
  Order order = Order::by_time;
  /// If given with `Order::by_channel`, receives where each channel's entries start, and their end.
  Span<std::int64_t, Space> channel_offsets{};
};

/// Lists the samples with `s·x[t] >= threshold` and `s·x[t-1] < s·x[t] >= s·x[t+1]`.
///
/// A flat top reports its first sample. The first and last sample of `traces` are never peaks, nor
/// is a NaN or a sample next to one. `heights` has one value per channel, and +infinity skips the
/// channel. A list that is too small holds the first peaks, and its counts say so. Does not wait.
///
/// A negative or NaN threshold is refused. A GPU could tell that only by waiting, so there the list
/// is left empty and marked as truncated, which no later call takes for a whole one.
template <class T, class Space, Real Value = std::remove_const_t<T>>
void find_peaks(Context<Space>& context, Traces<T, Space> traces,
                detail::Given<Span<const Value, Space>> heights,
                detail::Given<ListRef<Value, Space>> peaks,
                const detail::Given<PeakOptions<Space>>& options = {}) {
  const detail::SearchOutput<Value, Space> output{peaks, options.order, options.channel_offsets};
  detail::check_traces("traces", traces);
  detail::check_size("heights", heights, traces.channels, "channel");
  if constexpr (std::same_as<Space, Host>) detail::check_thresholds<Value>(heights);
  detail::check_range("range", options.range);
  detail::check_output("peaks", output, traces.channels);
  const SampleRange all = traces.range();
  const SampleRange inner{all.start + 1, std::max(all.start + 1, all.stop - 1)};
  detail::run(context, detail::PeaksJob<Value, Space>{traces, heights.data(), options.polarity,
                                                      options.range.within(inner), output});
}

/// The same, but waits and returns the whole list, exactly sized.
template <class T, class Space, Real Value = std::remove_const_t<T>>
[[nodiscard]] PeakList<Value, Space> find_peaks(
    Context<Space>& context, Traces<T, Space> traces,
    detail::Given<Span<const Value, Space>> heights,
    const detail::Given<PeakOptions<Space>>& options = {}) {
  detail::check_traces("traces", traces);
  try {
    return detail::whole_list<Value>(context, detail::usual_capacity(traces), [&](auto peaks) {
      find_peaks(context, traces, heights, peaks, options);
    });
  } catch (const ListOverflow&) {
    detail::check_thresholds<Value>(download(context, Span<const Value, Space>(heights)));
    throw;
  }
}

}  // namespace spikefront
