// A closed loop on sorted units. Their templates are learnt from a first recording. Then a buffer
// arrives every 0.5 ms, and a stimulus is wanted whenever one chosen unit fires. In live mode a
// push allocates nothing, so each turn of the loop takes about as long as the last.

#include <fmt/core.h>

#include <algorithm>
#include <spikefront/spikefront.hpp>
#include <vector>

#include "made_up.hpp"

namespace sf = spikefront;

namespace {

constexpr int channels = 32;
constexpr int buffer_samples = 15;
constexpr std::int64_t sorted_samples = 30000;
constexpr std::int64_t all_samples = 60000;
constexpr std::int64_t lost_buffer = 45000;  // The first sample of one that never arrives.

/// Any sorter's spike times will do. Here a unit's id is the channel of its neuron.
template <class Space>
sf::UnitBank learn(sf::Context<Space>& context, const MadeUp& rig) {
  std::vector<std::int64_t> samples;
  std::vector<std::int64_t> ids;
  for (const auto spike : rig.truth) {
    if (spike.sample >= sorted_samples) break;
    samples.push_back(spike.sample);
    ids.push_back(spike.channel);
  }
  std::vector<sf::Site> sites(channels);
  for (int c = 0; c < channels; ++c) sites[c] = {rig.positions(c, 0), rig.positions(c, 1)};
  const auto traces = sf::time_major<sf::Host>(rig.values.data(), channels, sorted_samples);
  const sf::Source<float> source{channels, sorted_samples, 30000,
                                 [&](sf::SampleRange range) { return traces.slice(range); }};
  const sf::PreprocessOptions steps{.band = sf::Band{.sample_rate = 30000, .order = 2},
                                    .reference = sf::Reference::median};
  return sf::learn_units(context, source, steps, sites, samples, ids, {.live = true}).bank;
}

template <class Space>
bool run(sf::Context<Space> context) {
  MadeUp rig(channels, all_samples);
  const sf::UnitBank bank = learn(context, rig);
  const std::int64_t chosen = rig.neurons[0].channel;
  sf::Matcher<float, Space> matcher(context, channels, buffer_samples, bank, {.live = true});
  fmt::print("On {}, spikes come at most {} samples late\n", context.name(), matcher.latency());

  // Host memory that is made with a GPU's context is pinned.
  sf::Buffer<float, sf::Host> buffer(context, std::int64_t{channels} * buffer_samples);
  const sf::UnitSpikeList<sf::Host> spikes(context, matcher.capacity());
  std::vector<std::int64_t> stimuli;
  for (std::int64_t first = sorted_samples; first < all_samples; first += buffer_samples) {
    if (first == lost_buffer) continue;
    std::copy_n(&rig.values[first * channels], buffer.size(), buffer.data());  // Your acquisition.
    if (first != matcher.next_sample()) matcher.reset(context, first);

    const auto chunk = sf::time_major<sf::Host>(buffer.data(), channels, buffer_samples);
    sf::copy(context, matcher.push(context, chunk.starting_at(first)).spikes, spikes);
    context.wait();
    for (const auto [sample, unit, fit] : spikes) {
      if (bank.units[unit].id == chosen)
        stimuli.push_back(first + buffer_samples);  // Your stimulus.
    }
  }

  std::erase_if(rig.truth, [&](auto spike) {
    return spike.sample < sorted_samples || spike.channel != chosen;
  });
  fmt::print("{} stimuli, for {} spikes of unit {}\n", stimuli.size(), rig.truth.size(), chosen);
  return std::ranges::equal(stimuli, rig.truth, [](std::int64_t stimulus, auto spike) {
    return stimulus > spike.sample && stimulus <= spike.sample + 60;
  });
}

}  // namespace

int main() {
#if SPIKEFRONT_HAS_CUDA
  if (sf::gpu_status().usable) return run(sf::Context<sf::Device>()) ? 0 : 1;
#endif
  return run(sf::Context<sf::Host>()) ? 0 : 1;
}
