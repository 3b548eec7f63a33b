#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/artefacts.hpp"
#include "spikefront/core/blanking.hpp"
#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/channel_weights.hpp"
#include "spikefront/core/drift_correction.hpp"
#include "spikefront/core/hum.hpp"
#include "spikefront/core/sign.hpp"
#include "spikefront/core/taps.hpp"
#include "spikefront/detail/reference.hpp"
#include "spikefront/filter.hpp"

namespace spikefront {

/// What a stream of `In` is computed in: `double` for `double`, and `float` otherwise.
template <Stored In>
using Computed = detail::Working<In, float>;

/// What templates can be learnt from and matched in, since those are `float`.
template <class In>
concept Matchable = std::same_as<In, std::int16_t> || std::same_as<In, float>;

/// Blanking, filter and gain, hum, delays, artefacts, reference, matrix and drift, in that order. A
/// chunk has *columns*; the chosen ones become the *channels* of the results, numbered from 0. Each
/// array is empty, or has a value per channel.
struct PreprocessOptions {
  std::vector<std::int32_t> columns{};  ///< By default all, in order.
  std::vector<double> gains{};
  std::optional<Band> band{};            ///< By default there is no filter.
  bool causal = false;                   ///< Filters forwards only, with no wait for later samples.
  std::optional<Reference> reference{};  ///< By default there is none.
  std::vector<std::int32_t> groups{};    ///< As for `Groups`. By default all channels are one.
  /// Blanked samples come out as zeros, and are in no fit. A `causal` or live stream blanks no
  /// margin before a fault, and a gap only from the frame that proves it.
  std::optional<Blanking> blanking{};
  /// How late each channel is sampled, in samples, which a phase shift takes back.
  std::vector<double> delays{};
  ChannelRows rings{};      ///< Makes the reference local: a row per channel, as of `rings_about`.
  ChannelWeights matrix{};  ///< Its rows are the channels of the results. By default there is none.
  /// Is subtracted. A `causal` or live stream carries its phase on from earlier blocks of 0.1 s,
  /// and so leaves the first block as it is.
  std::optional<Hum> hum{};
  std::optional<Artefacts> artefacts{};  ///< Are blanked too.
  DriftCorrection drift{};               ///< Has a site for each channel of the results.

  /// A time in samples, at the band's rate. With no band there is no rate, and it is `otherwise`.
  int samples_in(double milliseconds, int otherwise) const;
  /// `blanking->still`, or its default; 0 with no `blanking`.
  int still_samples() const;

  friend bool operator==(const PreprocessOptions&, const PreprocessOptions&) = default;
};

/// Matched detection searches a *score*: the traces correlated with a shape, and then mixed.
struct Matching {
  Taps shape{};             ///< With its peak, which is positive, at the origin.
  ChannelWeights mixing{};  ///< Square, or empty for none.
  /// Empty, or for each channel what its score is divided by before it competes with others.
  std::vector<double> scales{};

  friend bool operator==(const Matching&, const Matching&) = default;
};

struct DetectorOptions {
  PreprocessOptions preprocess{};
  Polarity polarity = Polarity::negative;
  /// A row per channel, from `neighbours_within` or `each_alone`. Only one channel can do without.
  ChannelRows neighbours{};
  /// Peaks compete within this many samples, to either side. By default 1 ms, or 30 with no band.
  std::optional<int> window{};
  bool relative_strength = false;  ///< Peaks compete by `|value| / threshold`, not by `|value|`.
  bool keep_ties = false;          ///< Equally strong peaks at the same sample all survive.
  /// The traces that come with a spike at `p` cover `[p - before, p + after)`. By default 1 and
  /// 2 ms, or 30 and 60 samples with no band.
  std::optional<int> before{};
  std::optional<int> after{};
  SampleRange range{};  ///< The samples to report. Not for live mode.
  /// Reserves the worst case, after which a push neither waits nor allocates, and can be captured
  /// in a CUDA graph. The filter is then causal.
  bool live = false;
  /// Live mode: the number of latest samples that `Detector::running_noise` measures, or 0.
  std::int64_t noise_samples = 0;
  /// Peaks are then those of the score, and so are the thresholds and the running noise. A
  /// spike's value, and the traces that come with it, are still the preprocessed ones.
  std::optional<Matching> matching{};

  /// `window`, or its default.
  int exclusion_window() const { return window.value_or(preprocess.samples_in(1, 30)); }
  /// `before` and `after`, or their defaults.
  SpikeMargins margins() const {
    return {before.value_or(preprocess.samples_in(1, 30)),
            after.value_or(preprocess.samples_in(2, 60))};
  }

  friend bool operator==(const DetectorOptions&, const DetectorOptions&) = default;
};

}  // namespace spikefront
