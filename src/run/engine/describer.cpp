#include "run/engine/describer.hpp"

#include <algorithm>

#include "run/base/units.hpp"
#include "spikefront/features.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

std::int64_t spikes_per_part(std::int64_t values_per_spike) {
  constexpr std::int64_t most_values = 2 << 20;
  constexpr std::int64_t location_size = 3;
  return std::max<std::int64_t>(1, most_values / (values_per_spike + location_size));
}

std::vector<Site> with_unplaced_at_nan(std::vector<Site> sites) {
  for (Site& site : sites) {
    if (site.shank < 0) site = {.x = detail::not_a_number<double>, .good = false};
  }
  return sites;
}

}  // namespace

LocateOptions DescriptionPlan::locate_options() const {
  const std::int64_t reach = std::clamp<std::int64_t>(ms_to_samples(0.5, sample_rate), 1, 1 << 20);
  return {locate.value_or(Locate::point), static_cast<int>(reach)};
}

DetectorOptions DescriptionPlan::covered_by(DetectorOptions options) const {
  if (!locate) return options;
  options.before = std::max(options.before, locate_options().reach);
  options.after = std::max(options.after, locate_options().reach);
  return options;
}

template <class Space>
Describer<Space>::Describer(Context<Space>& context, const DescriptionPlan& plan)
    : span_(plan.span),
      locate_options_(plan.locate_options()),
      waveform_size_(plan.waveforms ? std::int64_t{span_.width} * plan.rows.longest_row() : 0),
      feature_size_(std::int64_t{plan.components()} * plan.rows.longest_row()),
      most_spikes_(spikes_per_part(waveform_size_ + feature_size_)),
      basis_(upload(context, plan.basis)),
      part_counts_(context, 1),
      locations_(context, plan.locate ? most_spikes_ : 0),
      waveforms_(context, most_spikes_ * waveform_size_),
      features_(context, most_spikes_ * feature_size_) {
  if (plan.locate && !plan.sites.empty())
    geometry_.emplace(context, with_unplaced_at_nan(plan.sites));
  if (waveform_size_ + feature_size_ > 0) table_.emplace(context, plan.rows);
}

template <class Space>
void Describer<Space>::describe(Context<Space>& context, const Detection<float, Space>& found,
                                const Sink& sink) {
  const ListRef<float, Space>& all = found.spikes;
  for (std::int64_t first = 0; first < all.capacity; first += most_spikes_) {
    const std::int64_t size = std::min(most_spikes_, all.capacity - first);
    Detection<float, Space> part = found;
    if (size < all.capacity) {
      const ListCounts whole{size, size};
      copy(context, Span<const ListCounts, Host>(&whole, 1), part_counts_.span());
      context.wait();
      part.spikes = {all.samples + first, all.channels + first, all.values + first,
                     part_counts_.data(), size};
    }
    sink(part, describe_part(context, part));
  }
}

template <class Space>
Descriptions<Space> Describer<Space>::describe_part(Context<Space>& context,
                                                    const Detection<float, Space>& part) {
  const std::int64_t size = part.spikes.capacity;
  if (geometry_) {
    locate_spikes(context, part.traces, part.spikes, *geometry_, locations_, locate_options_);
  }
  if (waveform_size_ > 0) {
    cut_waveforms(context, part.traces, part.spikes, *table_, waveforms_, span_);
  }
  if (feature_size_ > 0) {
    extract_features(context, part.traces, part.spikes, *table_, basis_, features_, span_);
  }
  return {locations_.span().subspan(0, geometry_ ? size : 0),
          waveforms_.span().subspan(0, size * waveform_size_),
          features_.span().subspan(0, size * feature_size_)};
}

#define SPIKEFRONT_INSTANTIATE(Space) template class Describer<Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
