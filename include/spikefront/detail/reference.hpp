#pragma once

#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/reference_method.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// Channel `c` is added to partial sum `c % mean_partials`. Those are then added in pairs.
inline constexpr int mean_partials = 32;

/// The largest group that rank counting and the bitonic sort take.
inline constexpr int max_sorted_channels = 1024;

/// The median of `count` values whose ranks `(count - 1) / 2` and `count / 2` are given. Adding
/// zero turns -0 into +0, so the bits do not depend on which of the two a selection came upon.
template <class T>
SPIKEFRONT_HD constexpr T median_of_middles(T lower, T upper, std::int64_t count) {
  return (count % 2 == 1 ? upper : (lower + upper) * T(0.5)) + T(0);
}

/// The groups of channels, in the context's memory space. Null pointers mean one group of all.
struct GroupTable {
  int count = 1;
  int largest = 0;
  const std::int32_t* group_of = nullptr;  ///< Per channel; -1 for none.
  const std::int64_t* offsets = nullptr;   ///< `count + 1`, into `members`. A group may be empty.
  const std::int32_t* members = nullptr;   ///< Ascending within a group.

  SPIKEFRONT_HD int size(int group) const {
    return offsets == nullptr ? largest : static_cast<int>(offsets[group + 1] - offsets[group]);
  }
};

/// At least one sample. `output` has the layout of `input`, and is the same memory or apart.
template <class T, class Space>
struct ReferenceJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  Reference method;
  MedianAlgorithm algorithm;
  GroupTable groups;
  Traces<T, Space> reference;  ///< Null, or a channel per group; NaN for an empty group.
};

template <class T>
void run(Context<Host>& context, const ReferenceJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const ReferenceJob<T, Device>& job);

}  // namespace spikefront::detail
