#pragma once

#include <vector>

#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/noise.hpp"

namespace spikefront {

/// Writes each channel's `median(|x|) / 0.6744897501960817`, which is the standard deviation of
/// Gaussian noise and is hardly moved by spikes.
///
/// The median is exact. A channel with a NaN, or with no samples, gives NaN. Does not wait.
template <class T, class Space, Real Value = std::remove_const_t<T>>
void measure_noise(Context<Space>& context, Traces<T, Space> traces,
                   detail::Given<Span<Value, Space>> noise) {
  detail::check_traces("traces", traces);
  detail::check_size("noise", noise, traces.channels, "channel");
  detail::check_apart("traces", traces, "noise", noise);
  detail::run(context, detail::NoiseJob<Value, Space>{traces, noise.data()});
}

/// The same, but waits and returns the values on the host.
template <class T, class Space, Real Value = std::remove_const_t<T>>
[[nodiscard]] std::vector<Value> measure_noise(Context<Space>& context, Traces<T, Space> traces) {
  detail::check_traces("traces", traces);
  Buffer<Value, Space> noise(context, traces.channels);
  measure_noise(context, traces, noise);
  return download(context, noise);
}

}  // namespace spikefront
