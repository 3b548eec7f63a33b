#include "probe/template_mover.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace spikefront::detail {
namespace {

constexpr double farthest_off_shank = 40;  // µm
constexpr double waveform_decay = 25;      // µm

}  // namespace

void keep_strongest_channels(UnitTemplate& waveform, double least_energy) {
  std::vector<std::pair<float, int>> ranked;
  for (int slot = 0; slot < std::ssize(waveform.channels); ++slot) {
    const float energy = energy_of(waveform.weights[slot]);
    if (energy > least_energy) ranked.emplace_back(-energy, slot);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min<std::size_t>(ranked.size(), max_template_channels));
  std::ranges::sort(ranked, {}, [&](const auto& each) { return waveform.channels[each.second]; });
  UnitTemplate kept{waveform.bin};
  for (const auto& [order, slot] : ranked) {
    kept.channels.push_back(waveform.channels[slot]);
    kept.weights.push_back(waveform.weights[slot]);
  }
  waveform = std::move(kept);
}

TemplateMover::TemplateMover(const std::vector<Site>& sites) : sites_(sites) {
  std::vector<std::int32_t> by_depth(sites.size());
  std::iota(by_depth.begin(), by_depth.end(), 0);
  std::ranges::sort(by_depth, {},
                    [&](int channel) { return std::pair(sites[channel].y, channel); });
  for (const std::int32_t channel : by_depth) {
    Shank& shank = shanks_[sites[channel].shank];
    shank.channels.push_back(channel);
    shank.sites.push_back(sites[channel]);
  }
}

std::pair<int, int> TemplateMover::bins_on_shank(const SortedUnit& unit) const {
  const std::vector<Site>& sites = shanks_.at(sites_[unit.channel].shank).sites;
  const auto bin_at = [&](double y) {
    return static_cast<int>(std::lround((y - unit.depth) / displacement_bin));
  };
  return {std::min(bin_at(sites.front().y - farthest_off_shank), unit.templates.front().bin) - 1,
          std::max(bin_at(sites.back().y + farthest_off_shank), unit.templates.back().bin) + 1};
}

UnitTemplate TemplateMover::template_at(const SortedUnit& unit, int bin) {
  const UnitTemplate& nearest = *std::ranges::min_element(
      unit.templates, {}, [&](const UnitTemplate& each) { return std::abs(each.bin - bin); });
  if (nearest.bin == bin) return nearest;
  const auto [lowest, highest] = bins_on_shank(unit);
  if (bin <= lowest || bin >= highest || nearest.channels.empty()) return {bin};
  return moved(nearest, sites_[unit.channel].shank, bin);
}

const std::vector<Kriging::Term>& TemplateMover::sources_of(int channel, int bins) {
  const auto [entry, is_new] = sources_.try_emplace({channel, bins});
  if (!is_new) return entry->second;
  Shank& shank = shanks_.at(sites_[channel].shank);
  if (!shank.kriging) shank.kriging.emplace(shank.sites);
  Site origin = sites_[channel];
  origin.y -= bins * displacement_bin;
  // What comes from beyond an end was never seen, and is taken to fall off from there.
  const double beyond =
      std::max({0.0, shank.kriging->bottom() - origin.y, origin.y - shank.kriging->top()});
  entry->second = shank.kriging->weights_at(origin);
  for (auto& [site, weight] : entry->second) {
    site = shank.channels[site];
    weight *= std::exp(-beyond / waveform_decay);
  }
  return entry->second;
}

UnitTemplate TemplateMover::moved(const UnitTemplate& from, int shank, int bin) {
  const int bins = bin - from.bin;
  const auto [low, high] =
      std::ranges::minmax(from.channels, {}, [&](int channel) { return sites_[channel].y; });
  const double shift = bins * displacement_bin;
  UnitTemplate result{bin};
  for (const std::int32_t channel : shanks_.at(shank).channels) {
    const double y = sites_[channel].y - shift;
    if (y < sites_[low].y - waveform_decay || y > sites_[high].y + waveform_decay) continue;
    result.channels.push_back(channel);
    UnitTemplate::Weights& weights = result.weights.emplace_back();
    for (const auto [source, factor] : sources_of(channel, bins)) {
      const auto slot = std::ranges::lower_bound(from.channels, source);
      if (slot == from.channels.end() || *slot != source) continue;
      for (int k = 0; k < template_rank; ++k)
        weights[k] += static_cast<float>(factor * from.weights[slot - from.channels.begin()][k]);
    }
  }
  keep_strongest_channels(result, energy_of(std::ranges::min(from.weights, {}, energy_of)) / 2);
  return result;
}

}  // namespace spikefront::detail
