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
  static constexpr T least_peak_left = 4.5;
  static constexpr T least_distant = 3;
  static constexpr T least_distant_left = 2;
  // Correlations with the region's mean.
  static constexpr T least_likeness = T(0.93);
  static constexpr T least_likeness_left = T(0.84);

  Traces<const T, Space> traces;
  Traces<const T, Space> referenced;
  const T* scales;  ///< For each channel 1 / noise, or 0.
  const T* referenced_scales;
  RowTable nearby;
  RowTable distant;
  int span;
  Circular<std::int16_t> flags;  ///< By the numbers in the recording.
  SampleClock clock;

  SPIKEFRONT_HD T size_at(int channel, std::int64_t t) const {
    return magnitude(traces(channel, t)) * scales[channel];
  }

  /// `peak` is the largest `size_at` the sample that is no NaN, and `channel` the first to have it.
  SPIKEFRONT_HD void flag(std::int64_t t, T peak, int channel) const {
    flags[clock(t)] = peak >= least_peak && !clock.is_filler(t) && is_wide(t, peak, channel) &&
                      is_left(t, channel) && has_one_waveform(t, channel);
  }

 private:
  /// In noise levels, at equal steps back from a sample.
  struct Waveform {
    static constexpr int points = 20;
    T values[points];

    SPIKEFRONT_HD void add(T factor, const Waveform& other) {
      SPIKEFRONT_UNROLL
      for (int i = 0; i < points; ++i) values[i] += factor * other.values[i];
    }

    SPIKEFRONT_HD T dot(const Waveform& other) const {
      T sum = 0;
      SPIKEFRONT_UNROLL
      for (int i = 0; i < points; ++i) sum += values[i] * other.values[i];
      return sum;
    }

    /// Whether their correlation is `least` or more, with either sign.
    SPIKEFRONT_HD bool is_like(const Waveform& other, T least) const {
      const T product = dot(other);
      return product != 0 && product * product >= least * least * dot(*this) * other.dot(other);
    }
  };

  SPIKEFRONT_HD Waveform waveform(int channel, std::int64_t t) const {
    Waveform own;
    SPIKEFRONT_UNROLL
    for (int i = 0; i < own.points; ++i) {
      own.values[i] =
          traces(channel, traces.range().clamp(t - i * span / own.points)) * scales[channel];
    }
    return own;
  }

  /// Whether `test(i)` holds for so many quarters of `count`. It stops once it knows.
  template <class Test>
  SPIKEFRONT_HD static bool holds_for(int quarters, int count, const Test& test) {
    int needed = (quarters * count + 3) / 4;
    for (int i = 0; needed > 0 && needed <= count - i; ++i) needed -= int{test(i)};
    return count > 0 && needed == 0;
  }

  /// A neuron's field has fallen to a tenth by the distant channels, and light's to a third.
  SPIKEFRONT_HD bool is_wide(std::int64_t t, T peak, int channel) const {
    const T sign = traces(channel, t) < 0 ? -1 : 1;
    const T least = peak / 6 > least_distant ? peak / 6 : least_distant;
    const std::int32_t* const others = distant[channel];
    return holds_for(2, distant.size(channel), [&](int i) {
      return sign * traces(others[i], t) * scales[others[i]] >= least;
    });
  }

  SPIKEFRONT_HD bool is_left(std::int64_t t, int channel) const {
    const auto left_at = [&](int c) { return magnitude(referenced(c, t)) * referenced_scales[c]; };
    return left_at(channel) >= least_peak_left && holds_for(1, distant.size(channel), [&](int i) {
             return left_at(distant[channel][i]) >= least_distant_left;
           });
  }

  /// A burst of spikes can cover a shank at one sample, but not with one waveform. And where a
  /// spike meets something that the reference does remove, what is left has another waveform.
  SPIKEFRONT_HD bool has_one_waveform(std::int64_t t, int channel) const {
    const int near = nearby.size(channel);
    const int count = near + distant.size(channel);
    const auto member = [&](int i) {
      return i < near ? nearby[channel][i] : distant[channel][i - near];
    };
    Waveform mean{};
    for (int i = 0; i < count; ++i) mean.add(T(1) / static_cast<T>(count), waveform(member(i), t));
    if (magnitude(mean.values[0]) < least_peak) return false;

    Waveform left = waveform(channel, t);
    left.add((referenced(channel, t) - traces(channel, t)) * scales[channel] / mean.values[0],
             mean);
    return left.is_like(mean, least_likeness_left) && holds_for(3, count, [&](int i) {
             return waveform(member(i), t).is_like(mean, least_likeness);
           });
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
                                   nearby_.table(), distant_.table(), span_, flags, clock});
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
  UploadedRows<Space> nearby_;
  UploadedRows<Space> distant_;
  Buffer<T, Space> scales_;
  Buffer<T, Space> referenced_scales_;
};

}  // namespace spikefront::detail
