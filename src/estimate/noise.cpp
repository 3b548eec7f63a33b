#include "spikefront/stream/noise.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/noise_windows.hpp"
#include "stream/pipeline.hpp"
#include "support/instances.hpp"

namespace spikefront {

template <Real T>
std::vector<T> NoiseEstimate<T>::heights(double threshold) const {
  detail::require(threshold >= 0, "threshold is {}, but must be 0 or more, whatever the polarity",
                  threshold);
  detail::require(states.size() == noise.size(), "the estimate has {} states for {} channels",
                  states.size(), noise.size());
  std::vector<T> result(noise.size(), detail::infinity<T>);
  for (std::size_t c = 0; c < noise.size(); ++c) {
    if (states[c] != ChannelState::good || std::isnan(threshold * noise[c])) continue;
    result[c] = static_cast<T>(threshold * noise[c]);
  }
  return result;
}

template struct NoiseEstimate<float>;
template struct NoiseEstimate<double>;

namespace detail {
namespace {

/// One channel of a window, less some parts of it, which are in order.
template <class T>
WindowNoise<T> measure_between(Traces<const T, Host> traces, int channel,
                               std::vector<SampleRange> left_out) {
  std::vector<T> sizes;
  double squares = 0;
  std::int64_t t = traces.first_sample;
  left_out.push_back({traces.range().stop, traces.range().stop});
  for (const SampleRange part : left_out) {
    for (; t < part.start; ++t) {
      sizes.push_back(std::abs(traces(channel, t)));
      squares += double{sizes.back()} * sizes.back();
    }
    t = part.stop;
  }
  const std::int64_t count = std::ssize(sizes);
  if (std::isnan(squares)) return {not_a_number<T>, squares, count};
  const auto upper = sizes.begin() + count / 2;
  std::nth_element(sizes.begin(), upper, sizes.end());
  const T lower = count % 2 == 1 ? *upper : *std::max_element(sizes.begin(), upper);
  return {noise_of_middles(lower, *upper, count), squares, count};
}

/// The runs that most channels have alike, as in a gap; or none.
std::vector<SampleRange> shared_runs(const std::vector<std::vector<SampleRange>>& runs) {
  const std::vector<SampleRange>* leader = &runs.front();
  int lead = 0;
  for (const std::vector<SampleRange>& own : runs) {
    if (lead == 0) leader = &own;
    lead += own == *leader ? 1 : -1;
  }
  return 2 * std::ranges::count(runs, *leader) > std::ssize(runs) ? *leader
                                                                  : std::vector<SampleRange>{};
}

template <class T, class Space>
std::vector<WindowNoise<T>> measure_without(Context<Space>& context, Traces<T, Space> traces,
                                            const std::vector<SampleRange>& parts) {
  std::vector<Blanked> left_out;
  left_out.reserve(parts.size());
  for (const SampleRange part : parts) left_out.push_back({part});
  Buffer<T, Space> room;
  return measure_window<T, Space>(context, without_blanks(context, traces, left_out, room));
}

/// Some channels on the host, one after the other.
template <class T, class Space>
std::vector<T> rows_of(Context<Space>& context, Traces<const T, Space> traces,
                       const std::vector<std::int32_t>& channels) {
  const auto chosen = upload(context, channels);
  Buffer<T, Space> rows(context, chosen.size() * traces.samples);
  convert(context, traces,
          channel_major<Space>(rows.data(), static_cast<int>(chosen.size()), traces.samples)
              .starting_at(traces.first_sample),
          {.columns = chosen});
  return download(context, rows);
}

/// Measures again those `channels` that have constant runs in the window: together if they have the
/// same, and else, which is rare, each on the host.
template <class T, class Space>
void leave_out_runs(Context<Space>& context, const NoiseWindow<T, Space>& window,
                    std::vector<WindowNoise<T>>& channels) {
  const Traces<const T, Space> traces = window.traces;
  const std::vector<SampleRange> shared = shared_runs(window.runs);
  std::vector<WindowNoise<T>> without_shared;
  std::vector<std::int32_t> apart;
  for (int channel = 0; channel < traces.channels; ++channel) {
    const std::vector<SampleRange>& parts = window.runs[channel];
    if (parts.empty()) continue;
    std::int64_t left = traces.samples;
    for (const SampleRange part : parts) left -= part.size();
    if (!has_enough(left, window.range)) {
      channels[channel] = {not_a_number<T>, 0, left};
    } else if (parts == shared) {
      if (without_shared.empty()) without_shared = measure_without(context, window.traces, shared);
      channels[channel] = without_shared[channel];
    } else {
      apart.push_back(channel);
    }
  }
  constexpr std::int64_t at_once = 32;
  for (std::int64_t first = 0; first < std::ssize(apart); first += at_once) {
    const std::vector some(apart.begin() + first,
                           apart.begin() + std::min(first + at_once, std::ssize(apart)));
    const std::vector<T> values = rows_of(context, traces, some);
    const auto rows =
        channel_major<Host>(values.data(), static_cast<int>(some.size()), traces.samples)
            .starting_at(traces.first_sample);
    for (int row = 0; row < rows.channels; ++row)
      channels[some[row]] = measure_between(rows, row, window.runs[some[row]]);
  }
}

}  // namespace

template <class In, class T, class Space>
NoiseSurvey<T> survey_noise(Context<Space>& context, const Source<In>& source,
                            const PreprocessOptions& options,
                            const std::optional<Matching>& matching) {
  const int channels = output_channels(source.columns, options, Stages<T, Space>{});
  NoiseSurvey<T> survey;
  std::vector<bool> is_flat(channels, true);
  for_each_noise_window(
      context, source, options, matching, [&](const NoiseWindow<T, Space>& window) {
        survey.windows.push_back(window.range);
        survey.measured.push_back(measure_window<T, Space>(context, window.traces));
        leave_out_runs(context, window, survey.measured.back());
        for (int c = 0; c < channels; ++c) is_flat[c] = is_flat[c] && window.constant[c];
      });
  if (survey.windows.empty()) {
    return {{std::vector(channels, not_a_number<T>), std::vector(channels, ChannelState::good)}};
  }
  survey.estimate = estimate_from(survey.measured);
  for (int c = 0; c < channels; ++c) {
    if (!is_flat[c]) continue;
    survey.estimate.noise[c] = not_a_number<T>;
    survey.estimate.states[c] = ChannelState::flat;
  }
  return survey;
}

template <class In>
using SurveyOf = NoiseSurvey<Computed<In>>;

#define SPIKEFRONT_INSTANTIATE(In, Space)                                                          \
  template SurveyOf<In> survey_noise(Context<Space>&, const Source<In>&, const PreprocessOptions&, \
                                     const std::optional<Matching>&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace detail
}  // namespace spikefront
