#pragma once

#include <cstdint>
#include <type_traits>

#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// The type that a conversion computes in.
template <class In, class Out>
using Working =
    std::conditional_t<std::same_as<In, double> || std::same_as<Out, double>, double, float>;

template <class Out, class T>
SPIKEFRONT_HD Out narrowed(T value) {
  if constexpr (std::same_as<Out, std::int16_t>) {
    if (value >= T(INT16_MAX)) return INT16_MAX;
    if (value <= T(INT16_MIN)) return INT16_MIN;
    return is_nan(value) ? Out{0} : static_cast<Out>(nearest_integer(value));
  } else {
    return static_cast<Out>(value);
  }
}

/// The input column of an output channel, or -1 if the input has no such column.
SPIKEFRONT_HD inline int column_of(const std::int32_t* columns, int channel, int input_channels) {
  const int column = columns == nullptr ? channel : columns[channel];
  return column >= 0 && column < input_channels ? column : -1;
}

/// At least one sample, numbered alike in both views. A channel with no column becomes zeros.
template <class In, class Out, class Space>
struct ConvertJob {
  using Value = Working<In, Out>;

  Traces<const In, Space> input;
  Traces<Out, Space> output;
  const std::int32_t* columns;  ///< Null, or one per output channel.
  const Value* gains;           ///< Null, or one per output channel.
  const Value* offsets;         ///< Null, or one per output channel.

  SPIKEFRONT_HD Value gain(int channel) const { return gains ? gains[channel] : Value(1); }
  /// Adding -0 changes no value, not even a -0.
  SPIKEFRONT_HD Value offset(int channel) const { return offsets ? offsets[channel] : Value(-0.0); }

  SPIKEFRONT_HD Out converted(int channel, std::int64_t sample) const {
    const int column = column_of(columns, channel, input.channels);
    if (column < 0) return 0;
    return narrowed<Out>(fused(Value(input(column, sample)), gain(channel), offset(channel)));
  }
};

template <class In, class Out>
void run(Context<Host>& context, const ConvertJob<In, Out, Host>& job);
template <class In, class Out>
void run(Context<Device>& context, const ConvertJob<In, Out, Device>& job);

}  // namespace spikefront::detail
