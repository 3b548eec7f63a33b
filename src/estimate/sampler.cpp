#include "spikefront/sampler.hpp"

#include <algorithm>
#include <span>

#include "probe/nearby.hpp"
#include "spikefront/parallel.hpp"
#include "support/finite.hpp"
#include "support/instances.hpp"
#include "support/team.hpp"

namespace spikefront {
namespace {

SpikeSample sample_of_no_spikes(const std::vector<Site>& sites,
                                const Basis<std::vector<float>>& basis,
                                const SamplerOptions& options) {
  detail::require(options.radius >= 0 && options.most_channels >= 1 && options.most_spikes >= 2,
                  "radius, most_channels and most_spikes are {}, {} and {}, but need at least 0, 1 "
                  "and 2",
                  options.radius, options.most_channels, options.most_spikes);
  detail::require(basis.width >= 1 && !basis.empty() && basis.size() % basis.width == 0,
                  "basis has {} values, but needs one or more rows of its width, {}", basis.size(),
                  basis.width);
  SpikeSample sample{sites, static_cast<int>(basis.size() / basis.width)};
  const detail::Nearby nearby(sites);
  for (int home = 0; home < std::ssize(sites); ++home) {
    sample.homes.push_back(
        {nearby.channels(home, {.within = options.radius, .count = options.most_channels})});
  }
  return sample;
}

ChannelRows channels_of_homes(const SpikeSample& sample) {
  ChannelRows rows;
  for (const HomeSpikes& home : sample.homes) rows.add_row(home.channels);
  return rows;
}

void drop_every_other(HomeSpikes& home) {
  const std::int64_t each = std::ssize(home.features) / std::ssize(home.samples);
  const std::int64_t kept = (std::ssize(home.samples) + 1) / 2;
  for (std::int64_t i = 1; i < kept; ++i) {
    home.samples[i] = home.samples[2 * i];
    std::copy_n(home.features.begin() + 2 * i * each, each, home.features.begin() + i * each);
  }
  home.samples.resize(kept);
  home.features.resize(kept * each);
}

}  // namespace

template <class Space>
SpikeSampler<Space>::SpikeSampler(Context<Space>& context, const std::vector<Site>& sites,
                                  const Basis<std::vector<float>>& basis,
                                  const SamplerOptions& options)
    : sample_(sample_of_no_spikes(sites, basis, options)),
      most_spikes_(options.most_spikes),
      paces_(sites.size()),
      table_(context, channels_of_homes(sample_)),
      basis_(upload(context, basis)),
      chosen_(context, 0) {}

template <class Space>
void SpikeSampler<Space>::add(Context<Space>& context, Traces<const float, Space> traces,
                              detail::Given<ListRef<float, Space>> spikes) {
  detail::require_not_moved_from(!sample_.homes.empty(), "a spike sampler");
  std::vector<Entry<float>> chosen;
  std::vector<std::int64_t> numbers;
  for (const Entry<float>& spike : download(context, spikes)) {
    if (spike.channel < 0 || spike.channel >= std::ssize(paces_)) continue;
    Pace& pace = paces_[spike.channel];
    const std::int64_t number = pace.seen++;
    if (number % pace.stride != 0 || sample_.homes[spike.channel].channels.empty()) continue;
    chosen.push_back(spike);
    numbers.push_back(number);
  }
  if (chosen.empty()) return;

  fetch_features(context, traces, chosen);
  // Each thread has homes of its own.
  const std::int64_t each = std::int64_t{sample_.components} * table_.slots();
  Context<Host>& host = detail::host_of(context);
  const int parts = detail::Team(host, std::ssize(chosen), 8 * each).size();
  for_each_task(host, parts, [&](std::int64_t part) {
    for (std::int64_t i = 0; i < std::ssize(chosen); ++i) {
      if (chosen[i].channel * std::int64_t{parts} / std::ssize(paces_) == part)
        keep(chosen[i], numbers[i], fetched_.data() + i * each);
    }
  });
}

template <class Space>
void SpikeSampler<Space>::fetch_features(Context<Space>& context, Traces<const float, Space> traces,
                                         const std::vector<Entry<float>>& spikes) {
  const std::int64_t count = std::ssize(spikes);
  const std::int64_t size = count * sample_.components * table_.slots();
  if (count > chosen_.capacity()) {
    // Allocating on a GPU holds up the uploads, so it is seldom done.
    features_ = {context, 2 * size};
    fetched_ = {context, 2 * size};
    chosen_ = {context, 2 * count};
  }
  const List<float, Host> given = upload(detail::host_of(context), spikes);
  ListRef<float, Space> list = chosen_.ref();
  list.capacity = count;
  detail::copy_entries(context, given.ref(), list, count);
  copy(context, Span<ListCounts, Host>(given.ref().counts, 1),
       Span<ListCounts, Space>(list.counts, 1));
  const Span<float, Space> features = features_.span().subspan(0, size);
  extract_features(context, traces, list, table_, basis_, features, {basis_.before, basis_.width});
  copy(context, features, fetched_.span().subspan(0, size));
  context.wait();
}

template <class Space>
void SpikeSampler<Space>::keep(const Entry<float>& spike, std::int64_t number,
                               const float* features) {
  HomeSpikes& home = sample_.homes[spike.channel];
  Pace& pace = paces_[spike.channel];
  // The stride may have grown since the spike was chosen.
  if (number % pace.stride != 0) return;
  const std::int64_t components = sample_.components;
  const std::int64_t slots = table_.slots();
  // A count has no early exit, so compilers make vector code of it.
  if (std::count_if(features, features + components * slots,
                    [](float value) { return !detail::is_finite(value); }) > 0)
    return;
  home.samples.push_back(spike.sample);
  const std::int64_t channels = std::ssize(home.channels);
  home.features.resize(home.features.size() + channels * components);
  const std::span kept = std::span(home.features).last(channels * components);
  for (int k = 0; k < components; ++k) {
    for (int slot = 0; slot < channels; ++slot)
      kept[slot * components + k] = features[k * slots + slot];
  }
  if (std::ssize(home.samples) < most_spikes_) return;
  drop_every_other(home);
  pace.stride *= 2;
}

#define SPIKEFRONT_INSTANTIATE(Space) template class SpikeSampler<Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
