#pragma once

#include <cstdint>

#include "spikefront/core/artefacts.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/blanking.hpp"

namespace spikefront::detail {

/// Flags the samples of `referenced`, of which there is at least one, at which there is an
/// artefact. `traces` has those, and what the recording has of the `span` before.
template <class T, class Space>
struct FlagArtefactsJob {
  // In noise levels.
  static constexpr T least_peak = 5;
  static constexpr T least_distant = 4;
  static constexpr T least_left = 2.5;
  /// A neuron's field falls to a tenth by the distant channels, and light's to a third.
  static constexpr T least_share = T(1) / 6;
  /// A burst of spikes can cover a shank at one sample, but not with one waveform.
  static constexpr T least_correlation = T(0.96);
  static constexpr int waveform_points = 8;

  Traces<const T, Space> traces;
  Traces<const T, Space> referenced;
  const T* scales;  ///< For each channel 1 / noise, or 0.
  const T* referenced_scales;
  RowTable distant;
  int span;
  Circular<std::int16_t> flags;  ///< By the numbers in the recording.
  SampleClock clock;

  SPIKEFRONT_HD T size_at(int channel, std::int64_t t) const {
    return magnitude(traces(channel, t)) * scales[channel];
  }

  /// `peak` is the largest `size_at` the sample that is no NaN, and `channel` the first to have it.
  SPIKEFRONT_HD void flag(std::int64_t t, T peak, int channel) const {
    flags[clock(t)] = peak >= least_peak && !clock.is_filler(t) && is_artefact(t, peak, channel);
  }

 private:
  /// Whether two channels have had the same waveform, but for its size.
  SPIKEFRONT_HD bool are_alike(int first, int second, std::int64_t t) const {
    T product = 0;
    T first_power = 0;
    T second_power = 0;
    for (int point = 0; point < waveform_points; ++point) {
      const std::int64_t sample = traces.range().clamp(t - point * span / waveform_points);
      const T a = traces(first, sample) * scales[first];
      const T b = traces(second, sample) * scales[second];
      product += a * b;
      first_power += a * a;
      second_power += b * b;
    }
    return product > 0 &&
           product * product >= least_correlation * least_correlation * first_power * second_power;
  }

  /// Whether `test` holds for `least` or more of a channel's distant ones. Most often it fails
  /// soon.
  template <class Test>
  SPIKEFRONT_HD bool holds_for(int least, int channel, const Test& test) const {
    int spare = distant.size(channel) - least;
    for (int i = 0; i < distant.size(channel) && spare >= 0; ++i)
      spare -= int{!test(distant[channel][i])};
    return spare >= 0;
  }

  SPIKEFRONT_HD bool is_artefact(std::int64_t t, T peak, int channel) const {
    const int count = distant.size(channel);
    const T sign = traces(channel, t) < 0 ? -1 : 1;
    const T least = peak * least_share > least_distant ? peak * least_share : least_distant;
    const auto is_reached = [&](int c) { return sign * traces(c, t) * scales[c] >= least; };
    const auto is_left = [&](int c) {
      return magnitude(referenced(c, t)) * referenced_scales[c] >= least_left;
    };
    return count > 0 && holds_for(count - count / 4, channel, is_reached) &&
           holds_for((count + 2) / 3, channel, is_left) &&
           holds_for(count - count / 4, channel,
                     [&](int c) { return is_reached(c) && are_alike(channel, c, t); });
  }
};

/// Adds the flagged samples and their margins to a mask of at least one sample.
template <class Space>
struct MarkArtefactsJob {
  Circular<std::int16_t> flags;
  SampleRange sources;  ///< Those with a flag that bears on the mask.
  Margins margins;
  Traces<std::int16_t, Space> mask;
  SampleClock clock;

  /// Two that write to one mark write the same value.
  SPIKEFRONT_HD void mark_about(std::int64_t t) const {
    if (flags[clock(t)] == 0) return;
    const Traces<std::int16_t, Space> near =
        mask.slice({t - margins.before, t + margins.after + 1});
    for (std::int64_t i = 0; i < near.samples; ++i) near.data[i] |= Blanked::artefact;
  }
};

template <class T>
void run(Context<Host>& context, const FlagArtefactsJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const FlagArtefactsJob<T, Device>& job);
void run(Context<Host>& context, const MarkArtefactsJob<Host>& job);
void run(Context<Device>& context, const MarkArtefactsJob<Device>& job);

/// `Artefacts` in the form that the jobs take, and their two steps. Neither waits.
template <class T, class Space>
class ArtefactRule {
 public:
  /// A `causal` rule marks no earlier sample. Waits.
  ArtefactRule(Context<Space>& context, const Artefacts& artefacts, bool causal);

  int channels() const { return static_cast<int>(scales_.size()); }
  Margins margins() const { return margins_; }
  int span() const { return span_; }

  void flag(Context<Space>& context, Traces<const T, Space> traces,
            Traces<const T, Space> referenced, Circular<std::int16_t> flags,
            SampleClock clock = {}) const {
    run(context,
        FlagArtefactsJob<T, Space>{traces, referenced, scales_.data(), referenced_scales_.data(),
                                   distant_.table(), span_, flags, clock});
  }

  /// From the flags of the samples that are `flagged`.
  void mark(Context<Space>& context, Circular<std::int16_t> flags, SampleRange flagged,
            Traces<std::int16_t, Space> mask, SampleClock clock = {}) const {
    const SampleRange sources = margins_.sources(mask.range()).within(flagged);
    run(context, MarkArtefactsJob<Space>{flags, sources, margins_, mask, clock});
  }

 private:
  Margins margins_;
  int span_;
  UploadedRows<Space> distant_;
  Buffer<T, Space> scales_;
  Buffer<T, Space> referenced_scales_;
};

}  // namespace spikefront::detail
