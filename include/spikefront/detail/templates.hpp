#pragma once

#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/list_ref.hpp"
#include "spikefront/core/skips.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Welford's update for a unit's `n`-th spike, given `reciprocal = State(1) / State(n)`.
template <class State>
SPIKEFRONT_HD void welford_update(State& mean, State& m2, State value, State reciprocal) {
  const State deviation = value - mean;
  mean = fused(deviation, reciprocal, mean);
  m2 = fused(deviation, value - mean, m2);
}

/// Each unit takes the spikes that the job `accepts` in input order; the others count as skips.
/// Values are converted to `State`, and samples past an end of `traces` repeat the nearest.
template <class T, class State, class Space>
struct TemplatesJob {
  Traces<const T, Space> traces;
  const std::int64_t* samples;
  const std::int32_t* labels;
  std::int64_t capacity;     ///< Of both arrays; under 2^31.
  const ListCounts* counts;  ///< Null if the arrays are full.
  int before;
  int width;
  bool skip_edges;

  int units;
  int longest_row;
  const std::int64_t* row_offsets;   ///< `units + 1`: where each unit's slots start.
  const std::int32_t* row_channels;  ///< Each slot's channel. Null if every unit has all, in order.
  State* means;                      ///< `[slots, width]`.
  State* m2;                         ///< `[slots, width]`.
  std::int64_t* unit_counts;
  Skips* skips;

  /// A truncated list adds nothing but one to `skips->cut_lists`.
  SPIKEFRONT_HD bool is_cut() const {
    return counts != nullptr && (!counts->whole() || counts->stored > capacity);
  }
  SPIKEFRONT_HD std::int64_t spikes() const {
    if (counts == nullptr) return capacity;
    return is_cut() || counts->stored < 0 ? 0 : counts->stored;
  }
  /// For a sample within the traces.
  SPIKEFRONT_HD bool is_at_edge(std::int64_t sample) const {
    return sample - before < traces.first_sample || sample - before + width > traces.range().stop;
  }
  SPIKEFRONT_HD bool accepts(std::int32_t label, std::int64_t sample) const {
    return label >= 0 && label < units && traces.range().contains(sample) &&
           !(skip_edges && is_at_edge(sample));
  }
  SPIKEFRONT_HD bool accepts(std::int64_t spike) const {
    return accepts(labels[spike], samples[spike]);
  }
};

template <class T, class State>
void run(Context<Host>& context, const TemplatesJob<T, State, Host>& job);
template <class T, class State>
void run(Context<Device>& context, const TemplatesJob<T, State, Device>& job);

}  // namespace spikefront::detail
