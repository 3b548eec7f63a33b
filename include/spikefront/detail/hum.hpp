#pragma once

// Hum is removed in three steps. A few channels are summed into one *pilot*. The pilot of each
// block is folded into one cycle and matched to the model, which gives the phase and the size. Each
// channel's own cycle is then subtracted at those.

#include <cstdint>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/hum.hpp"
#include "spikefront/detail/clock.hpp"
#include "spikefront/detail/mask.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

inline constexpr int most_hum_bins = 1024;

/// The mains in one block. All zeros is a block that does not tell.
struct HumBlock {
  double phase;  ///< In cycles, at the block's first sample, had the mains its usual frequency.
  double size;   ///< As a multiple of the model's; 0 if the block does not resemble that.
  bool is_known;
};

/// The phase and the size at which the samples of one block are subtracted.
struct HumLine {
  std::int64_t origin;
  double phase;  ///< At `origin`.
  double cycles_per_sample;
  std::int64_t middle = 0;  ///< Of the block.
  double size = 0;          ///< There. It changes at one rate before, and at another after.
  double early_growth = 0;
  double late_growth = 0;

  SPIKEFRONT_HD double size_at(std::int64_t number) const {
    return size +
           (number < middle ? early_growth : late_growth) * static_cast<double>(number - middle);
  }

  SPIKEFRONT_HD double phase_at(std::int64_t number) const {
    return phase + cycles_per_sample * static_cast<double>(number - origin);
  }
};

/// Buzz repeats every half cycle, so phases are compared but for halves.
SPIKEFRONT_HD inline double less_half_cycles(double cycles) {
  return cycles - nearest_integer(2 * cycles) / 2;
}

/// What the steps hand on, by the numbers of samples and of blocks in the recording.
template <class T>
struct HumTrack {
  /// In cycles a block. The mains is never 0.3 Hz off, so a larger change is a jump.
  static constexpr double most_slip = 0.03;

  Circular<T> pilot;  ///< 0 where a sample is missing.
  Circular<HumBlock> blocks;
  std::int64_t length;  ///< Of a block, which is 0.1 s.
  double period;        ///< In samples.
  bool causal;
  SampleClock clock;

  SPIKEFRONT_HD std::int64_t block_of(std::int64_t sample) const {
    return floor_div(clock(sample), length);
  }

  /// What the phase gains from a block to the next, beyond the usual; NaN if that is not known.
  SPIKEFRONT_HD double slip_after(std::int64_t block) const {
    const HumBlock& first = blocks[block];
    const HumBlock& second = blocks[block + 1];
    const double slip =
        less_half_cycles(second.phase - first.phase - static_cast<double>(length) / period);
    const bool is_known = first.size > 0 && second.size > 0 && magnitude(slip) < most_slip;
    return is_known ? slip : not_a_number<double>;
  }

  /// From three blocks: this one and its neighbours, or if causal those before it.
  SPIKEFRONT_HD HumLine line(std::int64_t block) const {
    const std::int64_t middle = causal ? block - 2 : block;
    const std::int64_t nearest = causal ? block - 1 : block;
    const std::int64_t anchor = blocks[nearest].size > 0       ? nearest
                                : blocks[nearest - 1].size > 0 ? nearest - 1
                                                               : middle + 1;
    const double early = slip_after(middle - 1);
    const double late = slip_after(middle);
    const double slip =
        is_nan(early) ? (is_nan(late) ? 0 : late) : (is_nan(late) ? early : (early + late) / 2);
    const auto samples = static_cast<double>(length);
    const double size = blocks[blocks[nearest].is_known ? nearest : anchor].size;
    const auto rise_to = [&](std::int64_t other) {
      return !causal && blocks[other].is_known ? blocks[other].size - size : 0;
    };
    return {anchor * length,
            blocks[anchor].phase - slip / 2,
            1 / period + slip / samples,
            block * length + length / 2,
            size,
            -rise_to(block - 1) / samples,
            rise_to(block + 1) / samples};
  }
};

/// Gives the pilot at each of `samples`, which is 0 for one that `traces` lacks.
template <class T, class Space>
struct HumPilotJob {
  Traces<const T, Space> traces;
  BlankMask<Space> blanked;
  SampleRange samples;
  const std::int32_t* channels;
  const T* weights;
  int count;
  HumTrack<T> track;

  SPIKEFRONT_HD void project(std::int64_t sample) const {
    T sum = 0;
    if (traces.range().contains(sample) && !is_missing(blanked, sample)) {
      for (int i = 0; i < count; ++i) sum += weights[i] * traces(channels[i], sample);
    }
    track.pilot[track.clock(sample)] = magnitude(sum) < infinity<T> ? sum : T(0);
  }
};

/// Finds the phase and the size of each block that ends within `samples`.
template <class T, class Space>
struct HumPhaseJob {
  /// Of a folded block's power, that the model must explain. Noise alone reaches about 0.04.
  static constexpr double least_share = 0.1;

  SampleRange samples;
  const T* model;  ///< The pilot's cycle in `bins` points, twice over.
  int bins;
  double model_power;
  HumTrack<T> track;

  /// At least as many as end within the samples.
  SPIKEFRONT_HD std::int64_t blocks() const { return ceil_div(samples.size(), track.length); }
  SPIKEFRONT_HD std::int64_t block(std::int64_t index) const {
    return track.block_of(samples.start) + index;
  }
  SPIKEFRONT_HD bool is_due(std::int64_t block) const {
    return block < track.block_of(samples.stop);
  }

  /// The median over the block's cycles, which a spike does not move; 0 if all are missing.
  SPIKEFRONT_HD T fold(std::int64_t block, int bin) const {
    constexpr int most_cycles = 8;
    T sorted[most_cycles];
    int count = 0;
    for (int cycle = 0; cycle < most_cycles; ++cycle) {
      const double place = (cycle + static_cast<double>(bin) / bins) * track.period;
      const auto offset = static_cast<std::int64_t>(nearest_integer(place));
      if (offset >= track.length) break;
      const T value = track.pilot[block * track.length + offset];
      if (value == 0) continue;
      int i = count++;
      for (; i > 0 && sorted[i - 1] > value; --i) sorted[i] = sorted[i - 1];
      sorted[i] = value;
    }
    return count == 0 ? T(0) : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  }

  /// `scores[lag]` is the sum of `folded[bin] * model[bin + lag]`, by `fma` in ascending `bin`.
  SPIKEFRONT_HD void conclude(std::int64_t block, const T* folded, const T* scores) const {
    int best = 0;
    int missing = 0;
    double power = 0;
    for (int i = 0; i < bins; ++i) {
      if (scores[i] > scores[best]) best = i;
      missing += int{folded[i] == 0};
      power += double{folded[i]} * folded[i];
    }
    // The top of the parabola through the best lag and its neighbours.
    const double before = scores[(best + bins - 1) % bins];
    const double after = scores[(best + 1) % bins];
    const double bend = 2 * double{scores[best]} - before - after;
    const double shift = bend > 0 ? (after - before) / (2 * bend) : 0;
    const double top = scores[best] + (after - before) * shift / 4;
    const bool is_whole = 10 * missing < bins;
    const bool is_hum = is_whole && top > 0 && top * top > least_share * power * model_power;
    // Something louder may be hiding it.
    const bool is_known = is_hum || (is_whole && power < 10 * model_power);
    track.blocks[block] =
        HumBlock{is_hum ? (best + shift) / bins : 0, is_hum ? top / model_power : 0, is_known};
  }
};

/// Where a sample lies between two points of the cycle, as what each is multiplied by.
template <class T>
struct HumTaps {
  int point;
  T first;
  T second;

  SPIKEFRONT_HD T subtract_from(T value, T at_point, T at_next) const {
    return fused(second, at_next, fused(first, at_point, value));
  }
};

/// The views have the same samples, at least one, and the same layout. They may be one.
template <class T, class Space>
struct SubtractHumJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  BlankMask<Space> blanked;
  Traces<const T, Space> cycle;  ///< In that layout, with its first point again at its end.
  HumTrack<T> track;

  /// The filter has left no hum in what is missing.
  SPIKEFRONT_HD HumTaps<T> taps(const HumLine& line, std::int64_t sample) const {
    const auto points = static_cast<int>(cycle.samples - 1);
    const std::int64_t number = track.clock(sample);
    const double phase = line.phase_at(number);
    const double place = (phase - ::floor(phase)) * points;
    const int point = place < points ? static_cast<int>(place) : points - 1;
    const double size = is_missing(blanked, sample) ? 0 : -line.size_at(number);
    return {point, static_cast<T>(size * (point + 1 - place)),
            static_cast<T>(size * (place - point))};
  }
};

template <class T>
void run(Context<Host>& context, const HumPilotJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const HumPilotJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const HumPhaseJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const HumPhaseJob<T, Device>& job);
template <class T>
void run(Context<Host>& context, const SubtractHumJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const SubtractHumJob<T, Device>& job);

/// A `Hum` in the form that the jobs take, and their steps. None waits.
template <class T, class Space>
class HumRule {
 public:
  /// Waits.
  HumRule(Context<Space>& context, const Hum& hum);

  int channels() const { return channels_; }
  std::int64_t block_length() const { return length_; }
  /// The blocks that hold `samples`, and one more to either side.
  SampleRange support(SampleRange samples) const {
    return {(floor_div(samples.start, length_) - 1) * length_,
            (floor_div(samples.stop - 1, length_) + 2) * length_};
  }

  HumTrack<T> track_in(Circular<T> pilot, Circular<HumBlock> blocks, bool causal,
                       SampleClock clock = {}) const {
    return {pilot, blocks, length_, period_, causal, clock};
  }
  /// Follows the mains over the `support` of some samples, in the context's scratch memory.
  HumTrack<T> track_about(Context<Space>& context, Traces<const T, Space> traces,
                          BlankMask<Space> blanked, SampleRange samples) const;
  /// Adds `samples` to the pilot, as missing where `traces` lacks them.
  void project(Context<Space>& context, Traces<const T, Space> traces, BlankMask<Space> blanked,
               SampleRange samples, const HumTrack<T>& track) const;
  /// Measures the blocks that end within `samples`, which the pilot has.
  void match(Context<Space>& context, SampleRange samples, const HumTrack<T>& track) const;
  void subtract(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
                BlankMask<Space> blanked, const HumTrack<T>& track) const;

 private:
  int channels_;
  std::int64_t length_;
  double period_;
  double model_power_ = 0;
  Buffer<std::int32_t, Space> pilot_channels_;
  Buffer<T, Space> pilot_weights_;
  Buffer<T, Space> model_;
  Buffer<T, Space> by_point_;
  Buffer<T, Space> by_channel_;
};

}  // namespace spikefront::detail
