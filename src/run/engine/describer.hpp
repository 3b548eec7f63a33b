#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "spikefront/positions.hpp"
#include "spikefront/stream/detector.hpp"

namespace spikefront::run {

/// What a run tells of each spike, besides its peak.
struct DescriptionPlan {
  /// One per channel. A negative shank marks a channel with no position, whose spikes lie at NaN.
  std::vector<Site> sites{};
  ChannelRows rows{};  ///< The slots of each channel's waveforms and features.
  TemplateOptions span{};
  double sample_rate = 0;
  std::optional<Locate> locate{};
  bool waveforms = false;
  std::vector<float> basis{};  ///< `[components, width]`, or empty for no features.

  int components() const { return static_cast<int>(std::ssize(basis) / span.width); }
  LocateOptions locate_options() const;
  /// The options with traces that cover what positions are measured on, too.
  DetectorOptions covered_by(DetectorOptions options) const;
};

/// Each is empty unless it is wanted.
template <class Space>
struct Descriptions {
  Span<const Location<float>, Space> locations{};
  Span<const float, Space> waveforms{};  ///< `[spikes, width, slots]`.
  Span<const float, Space> features{};   ///< `[spikes, components, slots]`.
};

/// Describes the spikes of a run where they are found, in memory of a fixed size.
template <class Space>
class Describer {
 public:
  using Sink = std::function<void(const Detection<float, Space>&, const Descriptions<Space>&)>;

  /// Waits.
  Describer(Context<Space>& context, const DescriptionPlan& plan);

  /// Hands the spikes of an offline push to `sink`: whole, or if they are many in parts, but never
  /// none. A part is valid during the call, and for the work that it enqueues.
  void describe(Context<Space>& context, const Detection<float, Space>& found, const Sink& sink);

 private:
  Descriptions<Space> describe_part(Context<Space>& context, const Detection<float, Space>& part);

  TemplateOptions span_;
  LocateOptions locate_options_;
  std::int64_t waveform_size_;
  std::int64_t feature_size_;
  std::int64_t most_spikes_;
  std::optional<Geometry<Space>> geometry_;
  std::optional<ChannelTable<Space>> table_;
  Buffer<float, Space> basis_;
  Buffer<ListCounts, Space> part_counts_;
  Buffer<Location<float>, Space> locations_;
  Buffer<float, Space> waveforms_;
  Buffer<float, Space> features_;
};

}  // namespace spikefront::run
