#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/artefacts.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/artefacts.hpp"
#include "spikefront/detail/scratch.hpp"

namespace spikefront {

/// Sets only `nearby` and `distant`, across shanks. A good site's are the good ones within 150 µm,
/// and those from there to 400 µm, or if those are under 16, the 16 nearest beyond 150 µm. Of over
/// 32 and 64 they are an even share. A site with under 4 distant ones has none, and so has every
/// site of an array that spans no more than 300 µm.
[[nodiscard]] Artefacts artefact_regions(const std::vector<Site>& sites);

/// Finds licks, light pulses and movement in filtered traces: a deflection that reaches farther
/// than any neuron's, and that the reference does not remove.
///
/// A sample is an artefact if its largest value would make a peak, the channels that are distant
/// from that one see it too, most of its region has one waveform, and the reference leaves part of
/// that. docs/rules.md has the numbers.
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
