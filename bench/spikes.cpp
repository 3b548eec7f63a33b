// Waveforms, features and positions of the usual recording's spikes, and the drift of made-up ones.

#include "spikes.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "spikefront/dedup.hpp"
#include "spikefront/drift.hpp"
#include "spikefront/features.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/positions.hpp"
#include "trial.hpp"

namespace spikefront::bench {
namespace {

enum class Description { waveforms, features, positions, centres };

constexpr int slots = 16;
constexpr std::int64_t components = 5;

ChannelRows nearest_channels(int channels) {
  ChannelRows rows;
  std::vector<std::int32_t> row(slots);
  for (int channel = 0; channel < channels; ++channel) {
    std::iota(row.begin(), row.end(), std::clamp(channel - slots / 2, 0, channels - slots));
    rows.add_row(row);
  }
  return rows;
}

/// As on Neuropixels 1.0, where 14 sites lie within 75 µm.
std::vector<Site> two_columns(int channels) {
  std::vector<Site> sites(channels);
  for (int channel = 0; channel < channels; ++channel) {
    const int row = channel / 2;
    sites[channel] = {32.0 * (channel % 2) + 16.0 * (row % 2), 20.0 * row};
  }
  return sites;
}

template <class Space>
Measurement measure(Context<Space> context, const char* name, Description wanted, Layout layout) {
  const bool saves = !settings().answers.empty() && layout == Layout::time_major;
  Trial<float, Space> trial(context, {.layout = layout, .samples = settings().samples},
                            saves ? name : "");
  const Traces<const float, Space> traces = trial.input();
  const auto heights = upload(context, std::vector(traces.channels, detail::Signal::height));
  const Neighbours neighbours(context, detail::two_column_neighbours(traces.channels));
  const auto candidates = find_peaks(context, traces, heights);
  const auto spikes = deduplicate(context, candidates, neighbours);

  constexpr int before = TemplateOptions{}.before;
  constexpr int width = TemplateOptions{}.width;
  const ChannelTable table(context, nearest_channels(traces.channels));
  const Geometry geometry(context, two_columns(traces.channels));
  const auto basis = upload(context, Basis{std::vector(components * width, 0.1F), before, width});
  Buffer<float, Space> values(context, spikes.capacity() * width * slots);
  Buffer<Location<float>, Space> locations(context, spikes.capacity());
  trial.time(Yardstick::read, [&] {
    if (wanted == Description::waveforms) {
      cut_waveforms(context, traces, spikes, table, values);
    } else if (wanted == Description::features) {
      extract_features(context, traces, spikes, table, basis, values);
    } else {
      locate_spikes(context, traces, spikes, geometry, locations,
                    {wanted == Description::centres ? Locate::centre : Locate::point});
    }
  });
  trial.check_whole(spikes);
  trial.save(spikes);
  if (wanted == Description::waveforms) {
    trial.save("output", values.span(), {spikes.capacity(), width, slots});
  } else if (wanted == Description::features) {
    trial.save("output", values.span().subspan(0, spikes.capacity() * components * slots),
               {spikes.capacity(), components, slots});
  } else {
    trial.save("output", Span<float, Space>(&locations.data()->x, 3 * spikes.capacity()),
               {spikes.capacity(), 3});
  }
  return trial.measurement();
}

void time_description(benchmark::State& state, bool on_card, const char* name, Description wanted,
                      Layout layout) {
  if (on_card && skip_without_gpu(state)) return;
  try {
    const Measurement result = [&] {
#if SPIKEFRONT_HAS_CUDA
      if (on_card) return measure(Context<Device>(device_options()), name, wanted, layout);
#endif
      return measure(Context<Host>(host_options()), name, wanted, layout);
    }();
    while (state.KeepRunning()) state.SetIterationTime(result.seconds);
    state.counters["x_limit"] = result.seconds / result.limit_seconds;
    state.counters["limit_ms"] = result.limit_seconds * 1e3;
    state.counters["entries"] = static_cast<double>(result.entries);
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    settings().failed = true;
  }
}

/// 1,000 spikes a second from 192 units on 3,840 µm. The time includes adding them.
void time_drift(benchmark::State& state, std::int64_t seconds) {
  const auto uniform = [](std::uint64_t seed) {
    return static_cast<double>(detail::scramble(seed) >> 11) * 0x1p-53;
  };
  std::vector<double> times;
  std::vector<double> depths;
  std::vector<double> amplitudes;
  for (std::int64_t spike = 0; spike < 1000 * seconds; ++spike) {
    const std::uint64_t unit = ~(detail::scramble(2 * spike) % 192);
    times.push_back(static_cast<double>(spike) / 1000);
    depths.push_back(3840 * uniform(2 * unit) + 10 * uniform(2 * spike + 1) +
                     12 * std::sin(times.back() / 30));
    amplitudes.push_back(40 + 200 * uniform(2 * unit + 1));
  }
  Context<Host> context(host_options());
  Drift drift;
  const auto estimate = [&] { drift = estimate_drift(context, times, depths, amplitudes); };
  const double least = std::min(seconds_of(context, estimate), seconds_of(context, estimate));
  if (drift.empty()) {
    state.SkipWithError(drift.why_none.c_str());
    settings().failed = true;
  }
  while (state.KeepRunning()) state.SetIterationTime(least);
}

}  // namespace

void register_spikes() {
  for (const bool on_card : {true, false}) {
    for (const Layout layout : {Layout::channel_major, Layout::time_major}) {
      for (const auto& [name, wanted] : {std::pair{"waveforms", Description::waveforms},
                                         {"features", Description::features},
                                         {"positions", Description::positions},
                                         {"centres", Description::centres}}) {
        const std::string full =
            detail::text("{}/{}/{}", on_card ? "cuda" : "cpu", name,
                         layout == Layout::time_major ? "time_major" : "channel_major");
        time_once(benchmark::RegisterBenchmark(full.c_str(), time_description, on_card, name,
                                               wanted, layout));
      }
    }
  }
  time_once(benchmark::RegisterBenchmark("cpu/drift/5_minutes", time_drift, 300));
  time_once(benchmark::RegisterBenchmark("cpu/scaling/drift/1_hour", time_drift, 3600));
}

}  // namespace spikefront::bench
