#pragma once

#include <cstdint>

#include "spikefront/detail/features.hpp"
#include "spikefront/waveforms.hpp"

namespace spikefront {

/// Projects each slot of the waveforms that `cut_waveforms` would give on `basis`, without storing
/// them. `basis` is `[components, width]`, from `fit_feature_basis` or from the caller. `features`
/// is `[spikes, components, table.slots()]`, with zeros in unused slots.
///
/// `features` needs room for the list's capacity, and is written only for the stored entries. Those
/// of a spike that `cut_waveforms` skips are all NaN. Does not wait.
template <class T, class Space, ListIn<Space> Spikes, Real Value = std::remove_const_t<T>>
void extract_features(Context<Space>& context, Traces<T, Space> traces, const Spikes& spikes,
                      const ChannelTable<Space>& table,
                      detail::Given<Span<const Value, Space>> basis,
                      detail::Given<Span<Value, Space>> features,
                      const TemplateOptions& span = {}) {
  const auto snippets = detail::checked_snippets<Value, Space>(traces, spikes.ref(), table, span);
  const std::int64_t components = basis.size() / span.width;
  detail::require(components >= 1 && components <= 1 << 30 && basis.size() % span.width == 0,
                  "basis has {} values, but needs one or more rows of the width, {}", basis.size(),
                  span.width);
  detail::require(basis.data() != nullptr, "basis: null data for {} values", basis.size());
  detail::check_output_per_spike("features", features, components * table.slots(), snippets);
  detail::check_apart("basis", Span<const Value, Space>(basis), "features", features);
  if (snippets.capacity == 0 || table.slots() == 0) return;
  detail::run(context, detail::FeaturesJob<Value, Space>{
                           snippets, basis.data(), static_cast<int>(components), features.data()});
}

}  // namespace spikefront
