#pragma once

#include <concepts>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/local_reference.hpp"

namespace spikefront {

/// For each channel, the good ones on its shank with `inner < distance <= outer`, in µm. If those
/// are fewer than five, it is the five nearest beyond `inner`, and the lower channel wins a tie. A
/// bad channel has an empty ring.
[[nodiscard]] ChannelRows rings_about(const std::vector<Site>& sites, double inner, double outer);

/// The channels that each one is referenced to, in the context's memory space. Built once per
/// probe.
template <class Space>
class Rings {
 public:
  /// `rows` comes from `rings_about`, or from the caller: an ascending row of any length for each
  /// channel. Waits.
  Rings(Context<Space>& context, const ChannelRows& rows)
      : rows_(context, "rings", rows, rows.size()) {
    detail::check_rows_ascend("rings", rows);
    if constexpr (std::same_as<Space, Device>) {
      const std::vector<detail::RingPatch> patches = detail::patches_of(rows);
      patches_ = upload(context, patches);
      most_inputs_ = detail::most_inputs_of(patches);
    }
  }

  int channels() const { return table().count; }

  /// For the library's own use.
  detail::RowTable table() const { return rows_.table(); }
  detail::RingPatches patches() const {
    return {patches_.data(), static_cast<int>(patches_.size()), most_inputs_};
  }

 private:
  detail::UploadedRows<Space> rows_;
  Buffer<detail::RingPatch, Space> patches_;
  int most_inputs_ = 0;
};

/// Subtracts from each channel, at each sample, the median or the mean of its ring.
///
/// The median is exact, and the mean adds in ascending channel. One NaN in a ring makes that
/// reference NaN. A channel with an empty ring is copied unchanged. `output` has the shape and
/// layout of `input`, but not the same memory. Does not wait.
///
///     const Rings rings(context, rings_about(sites, 30, 55));
///     subtract_local_reference(context, input, rings, output);
template <Real T, class Space>
void subtract_local_reference(Context<Space>& context, detail::Given<Traces<const T, Space>> input,
                              const Rings<Space>& rings, Traces<T, Space> output,
                              Reference method = Reference::median) {
  detail::check_traces("input", input);
  detail::check_traces("output", output);
  detail::check_same_shape(input, output);
  detail::check_same_layout(input, output);
  detail::check_numbered_alike(input, output);
  detail::check_apart("input", input, "output", output);
  detail::require(rings.channels() == input.channels, "rings has {} channels, but input has {}",
                  rings.channels(), input.channels);
  if (input.samples == 0) return;
  detail::run(context,
              detail::LocalReferenceJob<T, Space>{input.starting_at(0), output.starting_at(0),
                                                  rings.table(), rings.patches(), method});
}

}  // namespace spikefront
