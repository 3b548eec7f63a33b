#include "spikefront/artefacts.hpp"

#include <algorithm>
#include <cmath>

#include "probe/nearby.hpp"
#include "support/denormals.hpp"
#include "support/instances.hpp"

namespace spikefront {
namespace {

// In µm.
constexpr double narrowest_array = 300;
constexpr double neuron_reach = 150;
constexpr double farthest = 400;

/// The diagonal of the box about the good sites.
double span_of(std::vector<Site> sites) {
  std::erase_if(sites, [](const Site& site) { return !site.good; });
  if (sites.empty()) return 0;
  const auto extent = [&](double Site::* side) {
    const auto [low, high] = std::ranges::minmax(sites, {}, side);
    return high.*side - low.*side;
  };
  return std::hypot(extent(&Site::x), extent(&Site::y), extent(&Site::z));
}

std::vector<std::int32_t> thinned(const std::vector<std::int32_t>& all, std::size_t most) {
  std::vector<std::int32_t> kept(std::min(all.size(), most));
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = all[(2 * i + 1) * all.size() / (2 * kept.size())];
  return kept;
}

std::vector<std::int32_t> distant_from(const detail::Nearby& nearby, int channel) {
  constexpr int fewest = 4;
  constexpr int enough = 16;

  auto all = nearby.channels(channel, {.beyond = neuron_reach, .within = farthest});
  if (std::ssize(all) < enough)
    all = nearby.channels(channel, {.beyond = neuron_reach, .count = enough});
  return thinned(all, std::ssize(all) < fewest ? 0 : 64);
}

detail::Margins checked_margins(const Artefacts& artefacts, bool causal) {
  constexpr int widest = 1 << 16;
  detail::require(artefacts.margin >= 0 && artefacts.margin <= widest,
                  "artefacts: margin is {}, but must be 0 to {}", artefacts.margin, widest);
  detail::require(artefacts.span >= 0 && artefacts.span <= widest,
                  "artefacts: span is {}, but must be 0 to {}", artefacts.span, widest);
  detail::require(artefacts.nearby.size() == artefacts.distant.size(),
                  "artefacts: nearby has {} rows, but distant has {}", artefacts.nearby.size(),
                  artefacts.distant.size());
  return {causal ? 0 : artefacts.margin, artefacts.margin};
}

template <class T>
std::vector<T> scales_of(const char* name, const std::vector<double>& noise, int channels) {
  const detail::KeepDenormals exact;
  detail::check_size(name, Span<const double, Host>(noise), channels, "row of distant");
  std::vector<T> scales;
  for (const double level : noise) {
    detail::require(std::isfinite(level) && level >= 0, "{} holds {}", name, level);
    scales.push_back(level == 0 ? 0 : static_cast<T>(1 / level));
  }
  return scales;
}

}  // namespace

Artefacts artefact_regions(const std::vector<Site>& sites) {
  std::vector<Site> as_one_shank = sites;
  for (Site& site : as_one_shank) site.shank = 0;
  const detail::Nearby nearby(as_one_shank);
  const bool is_wide = span_of(sites) > narrowest_array;
  Artefacts artefacts;
  for (int c = 0; c < std::ssize(sites); ++c) {
    const auto distant =
        is_wide && sites[c].good ? distant_from(nearby, c) : std::vector<std::int32_t>{};
    artefacts.distant.add_row(distant);
    artefacts.nearby.add_row(
        distant.empty() ? distant : thinned(nearby.channels(c, {.within = neuron_reach}), 32));
  }
  return artefacts;
}

template <class T, class Space>
detail::ArtefactRule<T, Space>::ArtefactRule(Context<Space>& context, const Artefacts& artefacts,
                                             bool causal)
    : margins_(checked_margins(artefacts, causal)),
      span_(artefacts.span),
      nearby_(context, "artefacts: nearby", artefacts.nearby, artefacts.distant.size()),
      distant_(context, "artefacts: distant", artefacts.distant, artefacts.distant.size()),
      scales_(upload(context,
                     scales_of<T>("artefacts: noise", artefacts.noise, artefacts.distant.size()))),
      referenced_scales_(upload(context, scales_of<T>("artefacts: referenced_noise",
                                                      artefacts.referenced_noise, channels()))) {}

#define SPIKEFRONT_INSTANTIATE(Space)                \
  template class detail::ArtefactRule<float, Space>; \
  template class detail::ArtefactRule<double, Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
