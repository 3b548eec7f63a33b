#pragma once

#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/error.hpp"
#include "spikefront/core/list_ref.hpp"
#include "spikefront/core/span.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/checks.hpp"

namespace spikefront::detail {

template <class Value, class Space>
void check_list(const char* name, const ListRef<Value, Space>& list) {
  require(list.capacity >= 0, "{}: capacity {} is negative", name, list.capacity);
  require(list.counts != nullptr, "{}: null counts", name);
  require(list.capacity == 0 || (list.samples && list.channels && list.values),
          "{}: a null array for a capacity of {}", name, list.capacity);
}

SPIKEFRONT_HD constexpr ListCounts counts_for(std::int64_t found, std::int64_t capacity) {
  return {found, found < capacity ? found : capacity};
}

/// Where a search of traces puts what it finds.
template <class Value, class Space>
struct SearchOutput {
  ListRef<Value, Space> list;
  Order order;
  Span<std::int64_t, Space> channel_offsets;  ///< Empty, or `channels + 1`, none above `stored`.
};

template <class Value, class Space>
void check_output(const char* name, const SearchOutput<Value, Space>& output, int channels) {
  check_list(name, output.list);
  check_size_if_given("channel_offsets", output.channel_offsets, channels + 1,
                      "channel and one more");
  require(output.channel_offsets.empty() || output.order == Order::by_channel,
          "channel_offsets are given, but the order is not by_channel");
}

/// Room for a search of these traces, unless they are far busier than a recording is.
template <class T, class Space>
std::int64_t usual_capacity(const Traces<T, Space>& traces) {
  return traces.samples / 512 * traces.channels + 4096;
}

/// `found` is copied; `stored` becomes what fits. `Value` is that of one of the library's lists.
template <class Value, class Space>
struct CopyListJob {
  ListRef<Value, Space> input;
  ListRef<Value, Space> output;
  bool output_is_on_host;
};

template <class Value>
void run(Context<Host>& context, const CopyListJob<Value, Host>& job);
template <class Value>
void run(Context<Device>& context, const CopyListJob<Value, Device>& job);

}  // namespace spikefront::detail
