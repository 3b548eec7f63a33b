#include "spikefront/stream/noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "spikefront/detail/stream/pipeline.hpp"
#include "stream/constant_runs.hpp"
#include "stream/instances.hpp"
#include "stream/noise_tally.hpp"

namespace spikefront {

template <Real T>
std::vector<T> NoiseEstimate<T>::heights(double threshold) const {
  detail::require(states.size() == noise.size(), "the estimate has {} states for {} channels",
                  states.size(), noise.size());
  std::vector<T> result(noise.size(), detail::infinity<T>);
  for (std::size_t c = 0; c < noise.size(); ++c) {
    if (states[c] != ChannelState::good || std::isnan(noise[c])) continue;
    result[c] = static_cast<T>(threshold * noise[c]);
  }
  return result;
}

template struct NoiseEstimate<float>;
template struct NoiseEstimate<double>;

namespace detail {
namespace {

template <class In>
std::vector<SampleRange> windows_of(const Source<In>& source) {
  require(source.max_chunk >= 1, "source: max_chunk is {}, but must be 1 or more",
          source.max_chunk);
  require(source.read != nullptr, "source: read is not set");
  return noise_windows(source.samples, source.sample_rate);
}

/// A source that was left at its default rate says nothing of the recording's.
template <class In>
void check_rates_agree(const Source<In>& source, const std::optional<Band>& band) {
  if (!band || source.sample_rate == Source<In>{}.sample_rate) return;
  require(std::abs(source.sample_rate - band->sample_rate) <= 0.01 * band->sample_rate,
          "the source has a sample_rate of {} Hz, but the band is designed for {} Hz",
          source.sample_rate, band->sample_rate);
}

/// Reads up to `most` samples off the front of `unread`.
template <class In>
Traces<const In, Host> read_next(const Source<In>& source, SampleRange& unread, std::int64_t most) {
  const std::int64_t samples = std::min({unread.size(), most, source.max_chunk});
  const SampleRange range{unread.start, unread.start + samples};
  const Traces<const In, Host> chunk = source.read(range);
  check_chunk(chunk, source.columns, false);
  require(chunk.samples == samples, "source: read gave {} samples, but was asked for {}",
          chunk.samples, samples);
  unread.start = range.stop;
  return chunk.starting_at(range.start);
}

/// Narrows a set of columns down to those that keep one value over the chunks of a window.
template <class In>
class ConstantColumns {
 public:
  explicit ConstantColumns(std::vector<std::int32_t> columns) : columns_(std::move(columns)) {}

  const std::vector<std::int32_t>& columns() const { return columns_; }

  void take(Traces<const In, Host> chunk) {
    const SampleRange range = chunk.range();
    if (first_.empty() && !range.empty()) {
      for (int c = 0; c < chunk.channels; ++c) first_.push_back(chunk(c, range.start));
    }
    for (std::int64_t t = range.start; t < range.stop && !columns_.empty(); ++t) {
      std::erase_if(columns_, [&](int column) { return chunk(column, t) != first_[column]; });
    }
  }

 private:
  std::vector<std::int32_t> columns_;
  std::vector<In> first_;
};

std::vector<std::int32_t> columns_or_all(int columns, std::vector<std::int32_t> chosen) {
  const int channels = chosen_channels(columns, chosen);
  for (int column = static_cast<int>(chosen.size()); column < channels; ++column) {
    chosen.push_back(column);
  }
  return chosen;
}

std::vector<bool> as_flags(const std::vector<std::int32_t>& chosen, int columns) {
  std::vector<bool> flags(columns);
  for (const std::int32_t column : chosen) flags[column] = true;
  return flags;
}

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

bool has_enough(std::int64_t samples, SampleRange window) { return 4 * samples >= window.size(); }

/// Measures again those `channels` that have constant runs in the window. That is rare, so it is
/// done on the host for both back ends.
template <class In, class T, class Space>
void leave_out_runs(Context<Space>& context, Traces<const T, Space> traces,
                    const ConstantRuns<In>& runs, std::vector<WindowNoise<T>>& channels) {
  std::vector<T> downloaded;
  Traces<const T, Host> on_host;
  if constexpr (std::same_as<Space, Host>) on_host = traces;
  for (int channel = 0; channel < traces.channels; ++channel) {
    const std::vector<SampleRange> parts = runs.within(channel, traces.range());
    if (parts.empty()) continue;
    std::int64_t left = traces.samples;
    for (const SampleRange part : parts) left -= part.size();
    if (!has_enough(left, traces.range())) {
      channels[channel] = {not_a_number<T>, 0, left};
      continue;
    }
    if (on_host.data == nullptr) {
      downloaded.resize(traces.samples * traces.channels);
      const auto view = time_major<Host>(downloaded.data(), traces.channels, traces.samples);
      copy(context, traces, view);
      context.wait();
      on_host = view.starting_at(traces.first_sample);
    }
    channels[channel] = measure_between(on_host, channel, parts);
  }
}

}  // namespace

std::vector<SampleRange> noise_windows(std::int64_t samples, double sample_rate) {
  require(samples >= 0 && samples <= max_sample / 2, "source: {} is not a number of samples",
          samples);
  require(sample_rate > 0 && sample_rate <= INT32_MAX,
          "source: sample_rate is {}, but must be above 0 and under 2^31", sample_rate);
  const std::int64_t length = std::max<std::int64_t>(std::llround(sample_rate), 1);
  if (samples == 0) return {};
  if (samples <= 5 * length) return {{0, samples}};
  std::vector<SampleRange> windows;
  for (int i = 0; i < 5; ++i) {
    const std::int64_t start = (samples - length) * i / 4;
    windows.push_back({start, start + length});
  }
  return windows;
}

template <class In>
std::vector<std::int32_t> find_flat_columns(const Source<In>& source,
                                            const std::vector<std::int32_t>& columns) {
  std::vector<std::int32_t> flat = columns_or_all(source.columns, columns);
  const std::vector<SampleRange> windows = windows_of(source);
  if (windows.empty()) return {};
  std::int64_t glance = 64;
  for (SampleRange unread : windows) {
    ConstantColumns<In> constant(flat);
    while (!unread.empty() && !constant.columns().empty()) {
      constant.take(read_next(source, unread, glance));
      glance = source.max_chunk;
    }
    flat = constant.columns();
  }
  return flat;
}

template <class In>
std::vector<std::int32_t> find_varying_columns(const Source<In>& source,
                                               const std::vector<std::int32_t>& columns) {
  std::vector<std::int32_t> varying = columns_or_all(source.columns, columns);
  const std::vector<bool> is_flat = as_flags(find_flat_columns(source, varying), source.columns);
  std::erase_if(varying, [&](int column) { return is_flat[column]; });
  if (varying.empty()) throw Error("every chosen column is flat");
  return varying;
}

template <class In, class T, class Space>
NoiseSurvey<T> survey_noise(Context<Space>& context, const Source<In>& source,
                            const PreprocessOptions& options) {
  NoiseSurvey<T> survey{.windows = windows_of(source)};
  check_rates_agree(source, options.band);
  const std::vector<std::int32_t> columns = columns_or_all(source.columns, options.columns);
  const std::int64_t length = survey.windows.empty() ? 0 : survey.windows.front().size();
  const std::int64_t max_chunk = std::clamp<std::int64_t>(source.samples, 1, source.max_chunk);
  Pipeline<In, Space> pipeline(context, {source.columns, max_chunk, length}, options);

  std::vector<NoiseTally<T>> tallies(columns.size());
  std::vector<NoiseTally<T>> with_runs(columns.size());
  for (const SampleRange window : survey.windows) {
    SampleRange unread = pipeline.support(window).within({0, source.samples});
    pipeline.restart(context, window, unread.start);
    ConstantColumns<In> constant(columns);
    ConstantRuns<In> runs(columns);
    while (!unread.empty()) {
      const auto chunk = read_next(source, unread, max_chunk);
      pipeline.push(context, chunk);
      constant.take(chunk.slice(window));
      runs.take(chunk);
      context.wait();
    }
    pipeline.finish(context);

    const Traces<const T, Space> traces = pipeline.output().slice(window);
    const std::vector<WindowNoise<T>> whole = measure_window(context, traces);
    std::vector<WindowNoise<T>>& measured = survey.measured.emplace_back(whole);
    leave_out_runs(context, traces, runs, measured);
    const std::vector<bool> is_constant = as_flags(constant.columns(), source.columns);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (is_constant[columns[c]]) continue;
      with_runs[c].add(whole[c]);
      if (has_enough(measured[c].samples, window)) tallies[c].add(measured[c]);
    }
  }

  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (tallies[c].empty()) tallies[c] = with_runs[c];
  }
  survey.estimate = estimate_from(tallies);
  if (survey.windows.empty()) std::ranges::fill(survey.estimate.states, ChannelState::good);
  return survey;
}

using Indices = std::vector<std::int32_t>;
template Indices find_flat_columns(const Source<std::int16_t>&, const Indices&);
template Indices find_flat_columns(const Source<float>&, const Indices&);
template Indices find_flat_columns(const Source<double>&, const Indices&);
template Indices find_varying_columns(const Source<std::int16_t>&, const Indices&);
template Indices find_varying_columns(const Source<float>&, const Indices&);
template Indices find_varying_columns(const Source<double>&, const Indices&);

#define SPIKEFRONT_INSTANTIATE(Space)                                                    \
  template NoiseSurvey<float> survey_noise(Context<Space>&, const Source<std::int16_t>&, \
                                           const PreprocessOptions&);                    \
  template NoiseSurvey<float> survey_noise(Context<Space>&, const Source<float>&,        \
                                           const PreprocessOptions&);                    \
  template NoiseSurvey<double> survey_noise(Context<Space>&, const Source<double>&,      \
                                            const PreprocessOptions&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace detail
}  // namespace spikefront
