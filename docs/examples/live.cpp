// A closed-loop rig: a buffer arrives every millisecond, and its spikes are wanted at once. In live
// mode a push allocates nothing, so each turn of the loop takes about as long as the last.

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <spikefront/spikefront.hpp>
#include <vector>

#include "made_up.hpp"

namespace sf = spikefront;

namespace {

constexpr int channels = 32;
constexpr int buffer_samples = 30;
constexpr int noise_samples = 6000;
constexpr std::int64_t lost_buffer = 15000;  // The first sample of one that never arrives.

template <class Space>
bool run(sf::Context<Space> context) {
  MadeUp rig(channels, 30000);
  // Nothing is reported until the noise is known.
  const std::vector no_thresholds(channels, std::numeric_limits<float>::infinity());
  sf::Detector<float, Space> detector(
      context, channels, buffer_samples, no_thresholds,
      {.preprocess = {.band = sf::Band{.sample_rate = 30000, .order = 2},
                      .reference = sf::Reference::median},
       .neighbours = sf::neighbours_within(rig.positions, 50),
       .window = 15,
       .before = 0,
       .after = 0,
       .live = true,
       .noise_samples = noise_samples});
  fmt::print("On {}, spikes come {} samples late\n", context.name(), detector.latency());

  // Host memory that is made with a GPU's context is pinned.
  sf::Buffer<float, sf::Host> buffer(context, std::int64_t{channels} * buffer_samples);
  const sf::PeakList<float, sf::Host> spikes(context, detector.capacity());
  std::vector<sf::Peak<float>> seen;
  for (std::int64_t first = 0; first < 30000; first += buffer_samples) {
    if (first == lost_buffer) continue;
    std::copy_n(&rig.values[first * channels], buffer.size(), buffer.data());  // Your acquisition.
    if (first != detector.next_sample()) detector.reset(context, first);

    const auto chunk = sf::time_major<sf::Host>(buffer.data(), channels, buffer_samples);
    sf::copy(context, detector.push(context, chunk.starting_at(first)).spikes, spikes);
    context.wait();
    for (const auto spike : spikes) seen.push_back(spike);  // Your stimulus goes here.

    if (detector.next_sample() % noise_samples != 0) continue;
    if (const auto noise = detector.running_noise(context)) {
      detector.set_heights(context, noise->heights(8));
    }
  }

  std::erase_if(rig.truth, [](auto spike) { return spike.sample < noise_samples; });
  fmt::print("{} spikes, of {} that are there\n", seen.size(), rig.truth.size());
  constexpr int filter_delay = 2;  // Samples.
  return rig.has_spikes(seen, filter_delay);
}

}  // namespace

int main() {
#if SPIKEFRONT_HAS_CUDA
  if (sf::gpu_status().usable) return run(sf::Context<sf::Device>()) ? 0 : 1;
#endif
  return run(sf::Context<sf::Host>()) ? 0 : 1;
}
