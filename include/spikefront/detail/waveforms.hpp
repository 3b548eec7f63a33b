#pragma once

#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/core/list_ref.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// A row of `slots` entries for each channel. Those past a row's size are -1.
struct TableRef {
  const std::int32_t* entries;
  const std::int32_t* sizes;
  int channels;
  int slots;

  SPIKEFRONT_HD const std::int32_t* row(int channel) const {
    return entries + std::int64_t{channel} * slots;
  }
};

/// Where the waveforms of a list of spikes lie in the traces.
template <class T, class Space>
struct Snippets {
  Traces<const T, Space> traces;
  const std::int64_t* samples;
  const std::int32_t* channels;
  const ListCounts* counts;
  std::int64_t capacity;
  TableRef table;
  int before;
  int width;
  bool skip_edges;

  SPIKEFRONT_HD std::int64_t size() const { return SampleRange{0, capacity}.clamp(counts->stored); }

  /// For a spike whose sample lies within the traces.
  SPIKEFRONT_HD SampleRange span(std::int64_t spike) const {
    return {samples[spike] - before, samples[spike] - before + width};
  }
  SPIKEFRONT_HD bool is_at_edge(SampleRange span) const {
    return span.start < traces.first_sample || span.stop > traces.range().stop;
  }
  /// Every result of a spike that is not accepted is NaN.
  SPIKEFRONT_HD bool accepts(std::int64_t spike) const {
    const std::int32_t channel = channels[spike];
    const std::int64_t sample = samples[spike];
    return counts->found == size() && channel >= 0 && channel < table.channels &&
           traces.range().contains(sample) && !(skip_edges && is_at_edge(span(spike)));
  }
  /// Past an end of the traces, the nearest sample.
  SPIKEFRONT_HD const T& nearest(int channel, std::int64_t sample) const {
    return traces(channel, SampleRange{traces.first_sample, traces.range().stop - 1}.clamp(sample));
  }
};

template <class T, class Space>
struct WaveformsJob {
  Snippets<T, Space> snippets;
  T* waveforms;  ///< `[spikes, width, slots]`.
};

template <class T>
void run(Context<Host>& context, const WaveformsJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const WaveformsJob<T, Device>& job);

}  // namespace spikefront::detail
