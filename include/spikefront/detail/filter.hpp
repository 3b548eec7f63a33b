#pragma once

#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/convert.hpp"
#include "spikefront/detail/mask.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

inline constexpr int max_filter_order = 8;

/// Two zeros and two poles, in a form that stays accurate in `float` when the poles lie near 1 or
/// -1: the state is the output `y` and its change `v`, so no coefficient is a near-cancelling sum.
/// All zeros pass the input through.
template <class T>
struct Section {
  T first_zero;   ///< -1 takes a difference of inputs, +1 a sum, and 0 neither.
  T second_zero;  ///< -1 takes a difference of those results, +1 a sum, and 0 neither.
  T from_output;  ///< -(a1 + σ + σ·a2)
  T from_change;  ///< σ·a2
  T sigma;        ///< σ: -1 if a1 > 0, else 1.
};

/// Sections in the order in which they run. The first starts with a difference.
template <class T>
struct Cascade {
  int size;  ///< 3, 5 or 8: kernels exist for these, so pass-through sections fill up the rest.
  T gain;    ///< Of one pass, applied to its output.
  Section<T> sections[max_filter_order];
};

template <class T>
Cascade<T> rounded(const Cascade<double>& exact) {
  Cascade<T> cascade{exact.size, T(exact.gain), {}};
  for (int i = 0; i < exact.size; ++i) {
    const Section<double>& s = exact.sections[i];
    cascade.sections[i] = {T(s.first_zero), T(s.second_zero), T(s.from_output), T(s.from_change),
                           T(s.sigma)};
  }
  return cascade;
}

template <class T, int Size>
struct CascadeState {
  T input;
  T difference[Size];
  T change[Size];
  T output[Size];

  /// The steady state under a constant input, whose first difference is zero.
  SPIKEFRONT_HD static CascadeState resting_at(T value) { return {value, {}, {}, {}}; }

  /// Takes a sample, and returns the output before any gain. One that is `held` is no change.
  SPIKEFRONT_HD T step(const Cascade<T>& cascade, T value, bool held = false) {
    T previous = input;
    input = value;
    if (held) previous = value = 0;
    SPIKEFRONT_UNROLL
    for (int i = 0; i < Size; ++i) {
      const Section<T>& section = cascade.sections[i];
      const T first = fused(section.first_zero, previous, value);
      const T second = fused(section.second_zero, difference[i], first);
      difference[i] = first;
      previous = output[i];
      change[i] =
          fused(section.from_output, previous, fused(section.from_change, change[i], second));
      value = output[i] = fused(section.sigma, previous, change[i]);
    }
    return value;
  }
};

/// How the zero-phase filter cuts time into blocks that are filtered apart. The grid is fixed to
/// sample 0, so a result does not depend on which interval of a recording was asked for.
struct BlockGrid {
  std::int64_t length;   ///< A multiple of 256.
  std::int64_t warm_up;  ///< Samples until the slowest pole has decayed; a multiple of 128.
  std::int64_t padding;  ///< Samples mirrored at the ends of a recording, as SciPy does.

  SPIKEFRONT_HD SampleRange block(std::int64_t index) const {
    return {index * length, (index + 1) * length};
  }

  /// The samples that a block's forward pass runs over. Outside `data` they are `padded_sample`s.
  SPIKEFRONT_HD SampleRange run_of(std::int64_t index, SampleRange data) const {
    const std::int64_t pad = padding < data.size() ? padding : data.size() - 1;
    const SampleRange wanted{block(index).start - warm_up, block(index).stop + warm_up};
    return {wanted.start < data.start ? data.start - pad : wanted.start,
            wanted.stop > data.stop ? data.stop + pad : wanted.stop};
  }
};

/// A sample of `traces`, continued past each end by turning them about the end point.
template <class T, class In, class Space>
SPIKEFRONT_HD T padded_sample(const Traces<const In, Space>& traces, int channel,
                              std::int64_t sample) {
  const SampleRange data = traces.range();
  if (data.contains(sample)) return T(traces(channel, sample));
  const std::int64_t end = sample < data.start ? data.start : data.stop - 1;
  return T(2) * T(traces(channel, end)) - T(traces(channel, 2 * end - sample));
}

/// What both filters take: at least one output sample. A channel with no column becomes zeros.
template <class In, class T, class Space>
struct FilterArguments {
  Traces<const In, Space> input;
  Traces<T, Space> output;
  Cascade<T> cascade;
  const std::int32_t* columns;  ///< Null, or one per output channel.
  const T* gains;               ///< Null, or one per output channel.
  BlankMask<Space> blanked;

  /// Whether the forward pass takes the change from the sample before for none.
  SPIKEFRONT_HD bool holds(std::int64_t sample) const {
    return (mark_at(blanked, sample) & ~Blanked::artefact) != 0 || is_missing(blanked, sample - 1);
  }

  /// What the last pass's output is multiplied by.
  SPIKEFRONT_HD T scale(int channel) const {
    return gains == nullptr ? cascade.gain : cascade.gain * gains[channel];
  }
};

/// For each block that meets `output`: rest at the first sample of the block's run, and step over
/// the run, multiplying by `cascade.gain`. Then rest at the last of those results, and step back
/// over them, multiplying by `scale`. The block's own samples are the output.
template <class In, class T, class Space>
struct ZeroPhaseJob : FilterArguments<In, T, Space> {
  BlockGrid grid;

  /// `holds`, also in the padding, whose changes mirror those of the recording.
  SPIKEFRONT_HD bool holds_padded(std::int64_t sample) const {
    const SampleRange data = this->input.range();
    if (sample <= data.start) return this->holds(2 * data.start + 1 - sample);
    return this->holds(sample < data.stop ? sample : 2 * data.stop - 1 - sample);
  }
};

/// Every `flush_period` samples, the causal filter zeroes a state that has died away, before it
/// reaches the denormals, which are slow on a CPU and can ring for ever.
inline constexpr int flush_period = 64;

template <class T, int Size>
SPIKEFRONT_HD void flush_if_dead(CascadeState<T, Size>& state) {
  bool dead = true;
  for (int i = 0; i < Size; ++i) {
    dead =
        dead && magnitude(state.change[i]) < T(0x1p-80) && magnitude(state.output[i]) < T(0x1p-80);
  }
  if (!dead) return;
  for (int i = 0; i < Size; ++i) state.change[i] = state.output[i] = 0;
}

/// A NaN or an infinity would stay in the state for good, so at those samples the filter also
/// starts afresh if its last output was one. Returns whether it did.
template <class T, int Size>
SPIKEFRONT_HD bool restart_if_non_finite(CascadeState<T, Size>& state) {
  if (magnitude(state.output[Size - 1]) < infinity<T>) return false;
  state = state.resting_at(state.input);
  return true;
}

/// Values of state per channel: a `CascadeState`, the place in the flush period, and last a NaN
/// once the channel has been restarted.
inline constexpr int causal_state_rows = 3 + 3 * max_filter_order;

/// A channel whose state is all zeros rests at its first sample. Each sample is one step,
/// multiplied by `scale`; `flush_if_dead` and `restart_if_non_finite` follow every
/// `flush_period`-th since that first one.
template <class In, class T, class Space>
struct CausalJob : FilterArguments<In, T, Space> {
  T* state;  ///< `[causal_state_rows, channels]`, with the rows in the back end's own order.
};

// (In, T) is one of (int16_t, float), (float, float), (int16_t, double) and (double, double).
template <class In, class T>
void run(Context<Host>& context, const ZeroPhaseJob<In, T, Host>& job);
template <class In, class T>
void run(Context<Device>& context, const ZeroPhaseJob<In, T, Device>& job);
template <class In, class T>
void run(Context<Host>& context, const CausalJob<In, T, Host>& job);
template <class In, class T>
void run(Context<Device>& context, const CausalJob<In, T, Device>& job);

}  // namespace spikefront::detail
