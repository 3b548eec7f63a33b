#pragma once

#include <algorithm>
#include <optional>

#include "run/base/units.hpp"
#include "run/engine/fits.hpp"
#include "spikefront/features.hpp"

namespace spikefront::run {

/// Works out the positions, waveforms and features that a plan asks for, where the spikes are found
/// and in memory of a fixed size.
template <class Space>
class Extractor {
 public:
  /// The fits must outlive it. Waits.
  Extractor(Context<Space>& context, const DetectPlan& plan, const DetectFits& fits)
      : fits_(fits),
        span_(plan.span()),
        waveform_size_(plan.options.waveforms ? span_.width * slots_of(plan) : 0),
        feature_size_(plan.options.features * slots_of(plan)),
        most_spikes_(std::max<std::int64_t>(1, (2 << 20) / (waveform_size_ + feature_size_ + 3))),
        basis_{upload(context, fits.basis), span_.before, span_.width},
        batch_counts_(context, 1),
        locations_(context, plan.locate ? most_spikes_ : 0),
        waveforms_(context, most_spikes_ * waveform_size_),
        features_(context, most_spikes_ * feature_size_) {
    if (waveform_size_ + feature_size_ > 0) table_.emplace(context, plan.detector.neighbours);
    if (!plan.locate) return;
    const std::int64_t reach = ms_to_samples(0.5, plan.recording().sample_rate);
    locating_ = {*plan.locate, static_cast<int>(std::clamp<std::int64_t>(reach, 1, 1 << 20))};
    std::vector<Site> sites = sites_of(plan.recording(), plan.columns(), io::Unplaced::alone);
    for (Site& site : sites) {
      if (site.shank < 0) site = {.x = detail::not_a_number<double>, .good = false};
    }
    geometry_.emplace(context, sites);
  }

  /// The fitted options, with traces that cover what positions are measured on too.
  DetectorOptions detector_options() const {
    DetectorOptions options = fits_.detector;
    options.before = std::max(span_.before, geometry_ ? locating_.reach : 0);
    options.after = std::max(span_.width - span_.before, geometry_ ? locating_.reach : 0);
    return options;
  }

  /// Hands the spikes of an offline push to `sink`: in one batch, or in several if they are many.
  template <class Sink>
  void extract(Context<Space>& context, const Detection<float, Space>& found, const Sink& sink) {
    const auto& [all, traces] = found;
    for (std::int64_t first = 0; first < all.capacity; first += most_spikes_) {
      const std::int64_t size = std::min(most_spikes_, all.capacity - first);
      ListRef<float, Space> spikes = all;
      if (size < all.capacity) {
        const ListCounts whole{size, size};
        copy(context, Span<const ListCounts, Host>(&whole, 1), batch_counts_.span());
        context.wait();
        spikes = {all.samples + first, all.channels + first, all.values + first,
                  batch_counts_.data(), size};
      }
      if (geometry_) locate_spikes(context, traces, spikes, *geometry_, locations_, locating_);
      if (waveform_size_ > 0) cut_waveforms(context, traces, spikes, *table_, waveforms_, span_);
      if (feature_size_ > 0)
        extract_features(context, traces, spikes, *table_, basis_, features_, span_);
      sink(Batch<Space>{spikes, traces, fits_.noise,
                        locations_.span().subspan(0, geometry_ ? size : 0),
                        waveforms_.span().subspan(0, size * waveform_size_),
                        features_.span().subspan(0, size * feature_size_), fits_.basis});
    }
  }

 private:
  static std::int64_t slots_of(const DetectPlan& plan) {
    return plan.detector.neighbours.longest_row();
  }

  const DetectFits& fits_;
  TemplateOptions span_;
  LocateOptions locating_;
  std::int64_t waveform_size_;
  std::int64_t feature_size_;
  std::int64_t most_spikes_;
  std::optional<Geometry<Space>> geometry_;
  std::optional<ChannelTable<Space>> table_;
  Basis<Buffer<float, Space>> basis_;
  Buffer<ListCounts, Space> batch_counts_;
  Buffer<Location<float>, Space> locations_;
  Buffer<float, Space> waveforms_;
  Buffer<float, Space> features_;
};

}  // namespace spikefront::run
