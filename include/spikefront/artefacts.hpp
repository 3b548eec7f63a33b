#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/artefacts.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/artefacts.hpp"
#include "spikefront/detail/scratch.hpp"

namespace spikefront {

/// For each good site the good ones from 150 to 400 µm away, on any shank; or if those are under
/// 16, the 16 nearest beyond 150 µm. Of over 64 it takes an even share. A row that would have under
/// 4 is empty, and so are all rows of an array that spans no more than 300 µm.
[[nodiscard]] ChannelRows distant_channels(const std::vector<Site>& sites);

/// Finds licks, light pulses and movement in filtered traces: a deflection that reaches farther
/// than any neuron's, and that the reference does not remove.
///
/// In noise levels, a sample is an artefact if its largest value is 5 or more; three quarters of
/// the channels that are distant from that one have 4 or more and a sixth of it, with its sign, and
/// a correlation of 0.96 with it over the `span`; and a third of them still have 2.5 or more, of
/// either sign, after the reference.
///
///     const ArtefactFinder<float, Device> finder(context, artefacts);
///     subtract_reference(context, traces, referenced);
///     finder.add_to(context, traces, referenced, mask);
///     blank(context, referenced, mask);
template <Real T, class Space>
class ArtefactFinder {
 public:
  /// Waits.
  ArtefactFinder(Context<Space>& context, const Artefacts& artefacts)
      : rule_(context, artefacts, false) {}

  /// The input that decides on the (finite) range `mask`.
  SampleRange support(SampleRange mask) const {
    if (mask.empty()) return mask;
    const SampleRange sources = rule_.margins().sources(mask);
    return {sources.start - rule_.span(), sources.stop};
  }

  /// Adds `Blanked::artefact` to a `BlankMask` of any interval of the traces' samples. If they hold
  /// what the recording has of `support(mask.range())`, the result is the whole recording's. With
  /// no reference, `referenced` is `traces`. Does not wait.
  void add_to(Context<Space>& context, Traces<const T, Space> traces,
              Traces<const T, Space> referenced, Traces<std::int16_t, Space> mask) const {
    detail::check_traces("traces", traces);
    detail::check_traces("referenced", referenced);
    detail::check_mask(mask);
    detail::require(traces.channels == rule_.channels(),
                    "traces has {} channels, but the finder {}", traces.channels, rule_.channels());
    detail::require(referenced.channels == traces.channels && referenced.range() == traces.range(),
                    "referenced must have the {} channels and the samples [{}, {}) of traces",
                    traces.channels, traces.range().start, traces.range().stop);
    if (mask.samples == 0) return;
    detail::check_apart("traces", traces, "mask", mask);
    detail::check_apart("referenced", referenced, "mask", mask);
    detail::require(mask.range().within(traces.range()) == mask.range(),
                    "mask has the samples [{}, {}), but traces has only [{}, {})",
                    mask.range().start, mask.range().stop, traces.range().start,
                    traces.range().stop);
    const SampleRange searched = rule_.margins().sources(mask.range()).within(traces.range());
    const std::int64_t size = detail::circular_size(searched.size());
    const auto [flags] = detail::scratch_arrays<std::int16_t>(context, size);
    rule_.flag(context, traces, referenced.slice(searched), {flags, size});
    rule_.mark(context, {flags, size}, searched, mask);
  }

 private:
  detail::ArtefactRule<T, Space> rule_;
};

}  // namespace spikefront
