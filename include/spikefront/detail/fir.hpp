#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/taps.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

inline constexpr int max_taps = 256;

/// Checks the taps, and gives them as `[length, rows]`.
template <class T>
std::vector<T> tap_table(const Taps& taps);

/// `output` is at least one of the input's samples, in the input's layout, and apart from it.
template <class T, class Space>
struct FirJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  const T* taps;  ///< `[length, rows]`
  int rows;       ///< 1, or the number of channels.
  int length;
  int origin;

  SPIKEFRONT_HD const T* first_tap(int channel) const { return rows == 1 ? taps : taps + channel; }

  /// The input's sample that stands in for any sample.
  SPIKEFRONT_HD std::int64_t nearest(std::int64_t sample) const {
    return SampleRange{input.first_sample, input.range().stop - 1}.clamp(sample);
  }

  /// The output samples whose taps all fall within the input.
  SPIKEFRONT_HD SampleRange interior() const {
    return SampleRange{input.first_sample + origin, input.range().stop - (length - 1 - origin)}
        .within(output.range());
  }
};

template <class T>
void run(Context<Host>& context, const FirJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const FirJob<T, Device>& job);

}  // namespace spikefront::detail
