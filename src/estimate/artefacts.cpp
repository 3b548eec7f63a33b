#include "spikefront/artefacts.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/noise_windows.hpp"
#include "spikefront/stream/cleaning.hpp"
#include "stream/chain.hpp"
#include "support/instances.hpp"
#include "support/median.hpp"

namespace spikefront {
namespace {

/// For each channel the median over the windows, or 0 if it has no noise.
template <class T>
std::vector<double> typical_noise(const std::vector<std::vector<T>>& windows) {
  std::vector<double> typical;
  for (std::size_t c = 0; c < windows.front().size(); ++c) {
    std::vector<double> levels;
    levels.reserve(windows.size());
    for (const std::vector<T>& window : windows) levels.push_back(window[c]);
    const double level = detail::median_of(levels);
    typical.push_back(std::isnormal(static_cast<T>(level)) ? level : 0);
  }
  return typical;
}

}  // namespace

template <Stored In>
std::optional<Artefacts> fit_artefacts(Context<Host>& context, const Source<In>& source,
                                       const PreprocessOptions& options,
                                       const std::vector<Site>& sites) {
  using T = Computed<In>;
  const int channels = detail::chosen_channels(source.columns, options.columns);
  detail::check_size("sites", Span<const Site, Host>(sites), channels, "channel");
  detail::check_stages(channels, options);
  Artefacts artefacts = artefact_regions(sites);
  if (artefacts.distant.channels.empty() || source.samples == 0) return std::nullopt;

  const auto reference = detail::reference_for<T>(context, options);
  std::vector<std::vector<T>> before;
  std::vector<std::vector<T>> after;
  Buffer<T, Host> room;
  // This many samples give the noise within a few percent.
  constexpr std::int64_t enough = 4096;
  const auto measure = [&](const detail::NoiseWindow<T, Host>& window) {
    const auto traces = window.traces.slice({window.range.start, window.range.start + enough});
    if (room.size() == 0) room = {context, enough * channels};
    const auto referenced =
        time_major<Host>(room.data(), channels, traces.samples).starting_at(traces.first_sample);
    if (reference) reference->apply(context, traces, referenced, {});
    before.push_back(measure_noise(context, traces));
    after.push_back(reference ? measure_noise(context, referenced) : before.back());
  };
  detail::for_each_noise_window(context, source, detail::up_to_phase_shift(options), {}, measure,
                                {.samples = enough});
  artefacts.noise = typical_noise(before);
  artefacts.referenced_noise = typical_noise(after);
  artefacts.margin = static_cast<int>(std::min(std::round(0.003 * source.sample_rate), 0x1p16));
  artefacts.span = artefacts.margin * 5 / 6;
  return artefacts;
}

#define SPIKEFRONT_INSTANTIATE(In, Space)          \
  template std::optional<Artefacts> fit_artefacts( \
      Context<Space>&, const Source<In>&, const PreprocessOptions&, const std::vector<Site>&);
SPIKEFRONT_FOR_EACH_INPUT(SPIKEFRONT_INSTANTIATE, Host)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
