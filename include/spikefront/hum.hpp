#pragma once

#include "spikefront/core/hum.hpp"
#include "spikefront/detail/hum.hpp"

namespace spikefront {

/// Subtracts mains hum from filtered traces, with all its harmonics. Unlike a notch filter, it does
/// not ring after a spike.
///
/// The phase and the size of the hum are measured in blocks of 0.1 s, on a grid that is fixed to
/// sample 0. Where there is none, the traces are copied exactly.
///
///     const HumRemover<float, Device> remover(context, *fit_hum(cpu, source, options));
///     remover.apply(context, traces, traces);
template <Real T, class Space>
class HumRemover {
 public:
  /// Waits.
  HumRemover(Context<Space>& context, const Hum& hum) : rule_(context, hum) {}

  /// The input that decides on the (finite) range `output`.
  SampleRange support(SampleRange output) const {
    return output.empty() ? output : rule_.support(output);
  }

  /// `output` may be any interval of the input's samples, in the same layout, and may be those very
  /// values. If `input` holds what the recording has of `support(output.range())`, the result is
  /// the whole recording's. Samples that the filter was given as `blanked` are passed over, and so
  /// are a NaN and an infinity. Does not wait.
  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             BlankMask<Space> blanked = {}) const {
    detail::check_traces("input", input);
    detail::check_traces("output", output);
    detail::check_mask(blanked);
    detail::require(input.channels == rule_.channels() && output.channels == rule_.channels(),
                    "the hum is for {} channels, but input has {} and output has {}",
                    rule_.channels(), input.channels, output.channels);
    detail::check_same_layout(input, output);
    if (output.samples == 0) return;
    detail::check_interval_of(input, output);
    if (!detail::same_values(input.slice(output.range()), output))
      detail::check_apart("input", input, "output", output);
    rule_.subtract(context, input, output, blanked,
                   rule_.track_about(context, input, blanked, output.range()));
  }

 private:
  detail::HumRule<T, Space> rule_;
};

}  // namespace spikefront
