#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/detail/features.hpp"
#include "spikefront/waveforms.hpp"

namespace spikefront {

/// `[components, width]` values, in a vector, a buffer or a span, with the samples
/// `[p - before, p - before + width)` that they weigh. One of your own is `Basis{values, 30, 90}`.
template <class Values>
struct Basis : Values {
  int before = 0;
  int width = 0;

  friend bool operator==(const Basis&, const Basis&) = default;
};
template <class Values>
Basis(Values, int, int) -> Basis<Values>;

/// The same basis, in the context's space. Waits.
template <class Space, class T>
[[nodiscard]] Basis<Buffer<T, Space>> upload(Context<Space>& context,
                                             const Basis<std::vector<T>>& basis) {
  return {upload(context, static_cast<const std::vector<T>&>(basis)), basis.before, basis.width};
}

/// Projects each slot of the waveforms that `cut_waveforms` would give on `basis`, without storing
/// them. `features` is `[spikes, components, table.slots()]`, with zeros in unused slots. A `span`
/// that is not the basis's is refused.
///
/// `features` needs room for the list's capacity, and is written only for the stored entries. Those
/// of a spike that `cut_waveforms` skips are all NaN. Does not wait.
template <class T, class Space, ListIn<Space> Spikes, class Values,
          Real Value = std::remove_const_t<T>>
void extract_features(Context<Space>& context, Traces<T, Space> traces, const Spikes& spikes,
                      const ChannelTable<Space>& table, const Basis<Values>& basis,
                      detail::Given<Span<Value, Space>> features,
                      const TemplateOptions& span = {}) {
  detail::require(span.before == basis.before && span.width == basis.width,
                  "the basis has before {} and width {}, but the span has {} and {}", basis.before,
                  basis.width, span.before, span.width);
  const auto snippets = detail::checked_snippets<Value, Space>(traces, spikes.ref(), table, span);
  const Span<const Value, Space> rows = static_cast<const Values&>(basis);
  const std::int64_t components = rows.size() / span.width;
  detail::require(components >= 1 && components <= 1 << 30 && rows.size() % span.width == 0,
                  "basis has {} values, but needs one or more rows of the width, {}", rows.size(),
                  span.width);
  detail::require(rows.data() != nullptr, "basis: null data for {} values", rows.size());
  detail::check_output_per_spike("features", features, components * table.slots(), snippets);
  detail::check_apart("basis", rows, "features", features);
  if (snippets.capacity == 0 || table.slots() == 0) return;
  detail::run(context, detail::FeaturesJob<Value, Space>{
                           snippets, rows.data(), static_cast<int>(components), features.data()});
}

}  // namespace spikefront
