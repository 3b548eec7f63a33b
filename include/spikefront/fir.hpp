#pragma once

#include <vector>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/taps.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/fir.hpp"

namespace spikefront {

/// Taps for `y[t] = x(t - delay)`, which undo the delay of a channel that was sampled late.
///
/// `delays` has a fraction of a sample, from 0 to 1, for each channel or for all. There are 12
/// taps, with origin 6. Up to a third of the rate, the error is under 10^-3 of the RMS. A delay of
/// 0 copies finite values exactly.
[[nodiscard]] Taps delay_taps(const std::vector<double>& delays);

/// `y[t] = sum of weights[k] * x[t + k - origin]`, by `fma` in ascending `k`.
///
///     const FirFilter<float, Device> shift(context, delay_taps(delays));
///     shift.apply(context, input, output);
template <Real T, class Space>
class FirFilter {
 public:
  /// Rounds the weights to `T`. Waits.
  FirFilter(Context<Space>& context, const Taps& taps)
      : taps_(upload(context, detail::tap_table<T>(taps))),
        length_(taps.length),
        origin_(taps.origin) {}

  /// `output` may be any interval of the input's samples, in the same layout, but not the same
  /// memory. Past an end of `input` the nearest sample repeats. Does not wait.
  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output) const {
    detail::require_not_moved_from(taps_.size() != 0, "a filter");
    detail::check_traces("input", input);
    detail::check_traces("output", output);
    const auto rows = static_cast<int>(taps_.size() / length_);
    detail::require(rows == 1 || rows == input.channels,
                    "the taps are for {} channels, but input has {}", rows, input.channels);
    detail::require(input.channels == output.channels, "input has {} channels, but output has {}",
                    input.channels, output.channels);
    detail::check_same_layout(input, output);
    detail::check_apart("input", input, "output", output);
    if (output.samples == 0) return;
    detail::check_interval_of(input, output);
    detail::run(context,
                detail::FirJob<T, Space>{input, output, taps_.data(), rows, length_, origin_});
  }

 private:
  Buffer<T, Space> taps_;
  int length_;
  int origin_;
};

}  // namespace spikefront
