#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/reference_method.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/reference.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront::detail {

/// Up to this length, a GPU's thread sorts a ring by itself.
inline constexpr int longest_sorted_ring = 24;

/// Channels whose rings overlap, so that a GPU can find their medians together. A place that is not
/// used holds -1, or no bits.
struct RingPatch {
  static constexpr int most_channels = 32;
  static constexpr int most_inputs = 256;

  std::int32_t channels[most_channels];
  std::int32_t inputs[most_inputs];    ///< The channels that are in any of the rings.
  std::uint32_t holders[most_inputs];  ///< For each input, a bit for each ring that has it.
  std::uint32_t members[most_inputs / 32][most_channels];  ///< For each ring, its inputs as bits.
};

struct RingPatches {
  const RingPatch* patches = nullptr;
  int count = 0;
  int most_inputs = 0;
};

/// Each channel is in one of them. There are none if all rings are short, or one is too long.
std::vector<RingPatch> patches_of(const ChannelRows& rings);
int most_inputs_of(const std::vector<RingPatch>& patches);

/// At least one sample, numbered from 0 in `input` and `output`, which have one layout and are
/// apart.
template <class T, class Space>
struct LocalReferenceJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  RowTable rings;
  RingPatches patches;
  Reference method;
};

template <class T>
void run(Context<Host>& context, const LocalReferenceJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const LocalReferenceJob<T, Device>& job);

}  // namespace spikefront::detail
