#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/core/channel_state.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront {

/// A recording of which any part can be read.
///
/// Its *noise windows* are five of `L = round(sample_rate)` samples, which start at
/// `floor((samples - L) * i / 4)`; or the whole recording, if it has no more than `5 * L`.
template <Stored In>
struct Source {
  int columns = 0;
  std::int64_t samples = 0;
  double sample_rate = 0;  ///< In Hz. It has to be given.
  /// Returns a view of the given samples, in either layout, that is valid until the next call.
  std::function<Traces<const In, Host>(SampleRange)> read{};
  std::int64_t max_chunk = 16384;  ///< The most samples that `read` is asked for.
};

/// A value per channel.
template <Real T>
struct NoiseEstimate {
  std::vector<T> noise{};  ///< NaN for a flat channel, one with a NaN, or an empty recording.
  std::vector<ChannelState> states{};  ///< `good`, `flat` or `noiseless`.

  /// `threshold` times the noise; +infinity, which yields no peaks, where that means nothing.
  std::vector<T> heights(double threshold) const;
};

namespace detail {

/// One channel in one noise window.
template <class T>
struct WindowNoise {
  T noise;               ///< NaN if the window is dropped.
  double squares;        ///< The sum over the samples that count.
  std::int64_t samples;  ///< Those that count.
};

/// An estimate, with what it was made from.
template <class T>
struct NoiseSurvey {
  NoiseEstimate<T> estimate;
  std::vector<SampleRange> windows;                   ///< Those that blanking has not dropped.
  std::vector<std::vector<WindowNoise<T>>> measured;  ///< By window, then channel.
};

std::vector<SampleRange> noise_windows(std::int64_t samples, double sample_rate);

template <class In, class T, class Space>
NoiseSurvey<T> survey_noise(Context<Space>& context, const Source<In>& source,
                            const PreprocessOptions& options,
                            const std::optional<Matching>& matching = {});

}  // namespace detail

/// Those of `columns` (by default all) that are constant within every noise window.
///
/// It stops reading once every column has changed, which is most often after a few samples. An
/// empty recording has no flat columns.
template <Stored In>
std::vector<std::int32_t> flat_columns(const Source<In>& source,
                                       const std::vector<std::int32_t>& columns = {});

/// Those of `columns` (by default all) that are not flat, for `PreprocessOptions::columns`: a flat
/// one should be in no reference. Throws `Error` if none is left, since none there means all.
template <Stored In>
std::vector<std::int32_t> without_flat_columns(const Source<In>& source,
                                               const std::vector<std::int32_t>& columns = {});

/// Each channel's noise after preprocessing: the median of `measure_noise` over the noise windows.
///
/// Blanked samples are left out, and so are those in a run of 32 or more equal stored values, and a
/// window with under a quarter of its samples left. A channel that runs leave no window is
/// `noiseless`. If blanking leaves none, it throws `Error`.
///
/// It reads only the windows, and what the filter needs around them. A causal filter starts that
/// far before each window. Refuses a band whose rate is not the source's. Waits.
template <Stored In, class Space>
NoiseEstimate<Computed<In>> estimate_noise(Context<Space>& context, const Source<In>& source,
                                           const PreprocessOptions& options = {}) {
  return detail::survey_noise<In, Computed<In>>(context, source, options).estimate;
}

/// The noise of the score that a `Detector` with this `matching` searches. Waits.
template <Stored In, class Space>
NoiseEstimate<Computed<In>> estimate_score_noise(Context<Space>& context, const Source<In>& source,
                                                 const PreprocessOptions& options,
                                                 const Matching& matching) {
  return detail::survey_noise<In, Computed<In>>(context, source, options, matching).estimate;
}

}  // namespace spikefront
