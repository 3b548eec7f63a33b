#include "estimate/channel_labels.hpp"

#include <algorithm>

#include "estimate/noise_windows.hpp"
#include "support/columns.hpp"
#include "support/instances.hpp"

namespace spikefront {
namespace {

/// Noise is known too roughly from fewer samples to tell one channel's from another's.
constexpr std::int64_t fewest_samples = 256;

/// Where most channels stand still for long, what is left is the filter's ringing.
template <class T>
bool has_signal(const detail::NoiseWindow<T, Host>& window) {
  const auto stands_still = [&](const std::vector<SampleRange>& runs) {
    std::int64_t samples = 0;
    for (const SampleRange run : runs) samples += run.size();
    return 4 * samples > window.traces.samples;
  };
  return 2 * std::ranges::count_if(window.runs, stands_still) <= window.traces.channels;
}

std::vector<Site> in_one_line(int channels) {
  std::vector<Site> sites(channels);
  for (int c = 0; c < channels; ++c) sites[c].y = c;
  return sites;
}

}  // namespace

template <Stored In>
std::vector<Verdict> judge_channels(Context<Host>& context, const Source<In>& source,
                                    const PreprocessOptions& options,
                                    const std::vector<Site>& sites) {
  const int channels = detail::chosen_channels(source.columns, options.columns);
  detail::check_size_if_given("sites", Span<const Site, Host>(sites), channels, "channel");
  const PreprocessOptions unreferenced{.columns = options.columns,
                                       .gains = options.gains,
                                       .band = options.band,
                                       .causal = options.causal,
                                       .blanking = options.blanking,
                                       .delays = options.delays};
  detail::ChannelComparison comparison(context, sites.empty() ? in_one_line(channels) : sites);
  const auto add = [&](const auto& window) {
    if (window.traces.samples >= fewest_samples && has_signal(window))
      comparison.add(context, window.traces);
  };
  const std::int64_t windows =
      std::ssize(detail::noise_windows(source.samples, source.sample_rate));
  detail::for_each_noise_window(context, source, unreferenced, {}, add,
                                [&] { return comparison.is_sure(windows); });
  return comparison.labels();
}

#define SPIKEFRONT_INSTANTIATE(In, Space)       \
  template std::vector<Verdict> judge_channels( \
      Context<Space>&, const Source<In>&, const PreprocessOptions&, const std::vector<Site>&);
SPIKEFRONT_FOR_EACH_INPUT(SPIKEFRONT_INSTANTIATE, Host)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
