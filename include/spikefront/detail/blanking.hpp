#pragma once

#include <cstdint>

#include "spikefront/core/blanking.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/core/context.hpp"

namespace spikefront::detail {

inline constexpr int shortest_gap = 32;

template <class Space>
SPIKEFRONT_HD std::int16_t mark_at(const BlankMask<Space>& mask, std::int64_t sample) {
  return mask.range().contains(sample) ? mask.data[sample - mask.first_sample] : std::int16_t{0};
}

template <class Space>
SPIKEFRONT_HD bool is_blanked(const BlankMask<Space>& mask, std::int64_t sample) {
  const std::int16_t mark = mark_at(mask, sample);
  return mark != 0 && mark != join_mark;
}

/// For the host, where a whole interval is quicker to pass over than its samples are.
inline bool has_marks(const BlankMask<Host>& mask, SampleRange range) {
  const BlankMask<Host> part = mask.slice(range);
  std::uint16_t causes = 0;
  for (std::int64_t i = 0; i < part.samples; ++i)
    causes |= static_cast<std::uint16_t>(part.data[i]);
  return causes != 0;
}

template <class T, class Space>
void check_mask(const Traces<T, Space>& mask) {
  if (mask.samples == 0) return;
  check_traces("mask", mask);
  require(mask.channels == 1 && mask.sample_stride() == 1,
          "mask has {} channels, with samples {} apart, but must be one of adjoining values",
          mask.channels, mask.sample_stride());
}

/// Flags each frame by itself: as `saturated`, and as a `gap` if it is all zeros. There is at least
/// one.
template <class In, class Space>
struct FlagFramesJob {
  Traces<const In, Space> stored;
  std::int16_t* flags;
  const In*
      lowest;  ///< Null, or for each column the lowest value that is not at the saturation level.
  const In*
      highest;  ///< Null, or for each column the highest value that is not at the saturation level.
  int most_saturated;                           ///< The columns that a sound frame may have there.
  Span<const std::int32_t, Space> gap_columns;  ///< Empty, not to look for gaps.
  const In* zeros;                              ///< What a stored 0 is in each of those.

  SPIKEFRONT_HD void flag(std::int64_t sample, int saturated) const {
    bool is_zero = !gap_columns.empty();
    for (std::int64_t i = 0; is_zero && i < gap_columns.size(); ++i) {
      is_zero = stored(gap_columns.data()[i], sample) == zeros[i];
    }
    flags[sample - stored.first_sample] = static_cast<std::int16_t>(
        (saturated > most_saturated ? Blanked::saturated : 0) | (is_zero ? Blanked::gap : 0));
  }
};

/// How far the flag of a frame counts.
struct BlankReach {
  int margin_before;  ///< Of a saturated frame.
  int margin_after;   ///< Of a saturated frame.
  int gap_length;     ///< The zero frames that make a gap.
  int gap_ahead;      ///< How many of those may come after a sample.

  int look_back() const { return margin_after > gap_length ? margin_after : gap_length; }
  int look_ahead() const { return margin_before > gap_ahead ? margin_before : gap_ahead; }
};

/// From the flags of frames to a mask of at least one sample, all of which have flags.
template <class Space>
struct MarkJob {
  BlankMask<Space> flags;
  Traces<std::int16_t, Space> mask;
  BlankReach reach;
  Span<const SampleRange, Space> excluded;  ///< Ascending and apart.
  Span<const SampleRange, Space> joins;     ///< Ascending and apart.
  const std::int64_t* origin;  ///< Null, or the number in those two of the views' sample 0.

  /// Unless one of these is set, no sample of `range` is marked as saturated or as a gap.
  SPIKEFRONT_HD BlankMask<Space> flags_near(SampleRange range) const {
    return flags.slice({range.start - reach.margin_after, range.stop + reach.margin_before});
  }

  SPIKEFRONT_HD std::int16_t mark(std::int64_t sample, bool is_near_flags) const {
    const SampleRange alone{sample, sample + 1};
    const int causes = (is_near_flags && is_near_saturation(sample) ? Blanked::saturated : 0) |
                       (is_near_flags && is_in_gap(sample) ? Blanked::gap : 0) |
                       (meets(excluded, alone) ? Blanked::excluded : 0);
    return causes == 0 && meets(joins, alone) ? join_mark : static_cast<std::int16_t>(causes);
  }

  SPIKEFRONT_HD bool meets(Span<const SampleRange, Space> intervals, SampleRange range) const {
    const std::int64_t shift = origin == nullptr ? 0 : *origin;
    std::int64_t first = 0;
    for (std::int64_t last = intervals.size(); first < last;) {
      const std::int64_t middle = (first + last) / 2;
      if (intervals.data()[middle].stop <= range.start + shift) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return first < intervals.size() && intervals.data()[first].start < range.stop + shift;
  }

 private:
  SPIKEFRONT_HD bool is_near_saturation(std::int64_t sample) const {
    const BlankMask<Space> near = flags_near({sample, sample + 1});
    int seen = 0;
    for (int i = 0; i < near.samples; ++i) seen |= near.data[i];
    return (seen & Blanked::saturated) != 0;
  }

  SPIKEFRONT_HD bool is_in_gap(std::int64_t sample) const {
    const SampleRange near =
        SampleRange{sample + 1 - reach.gap_length, sample + reach.gap_ahead + 1}.within(
            flags.range());
    const auto is_zero = [&](std::int64_t t) {
      return near.contains(t) && (flags(0, t) & Blanked::gap) != 0;
    };
    if (!is_zero(sample)) return false;
    SampleRange zeros{sample, sample + 1};
    while (is_zero(zeros.start - 1)) --zeros.start;
    while (is_zero(zeros.stop)) ++zeros.stop;
    return zeros.size() >= reach.gap_length;
  }
};

/// Zeroes the blanked samples. There is at least one sample, and the mask has the same.
template <class T, class Space>
struct BlankJob {
  Traces<T, Space> traces;
  BlankMask<Space> mask;
};

template <class In>
void run(Context<Host>& context, const FlagFramesJob<In, Host>& job);
template <class In>
void run(Context<Device>& context, const FlagFramesJob<In, Device>& job);
void run(Context<Host>& context, const MarkJob<Host>& job);
void run(Context<Device>& context, const MarkJob<Device>& job);
template <class T>
void run(Context<Host>& context, const BlankJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const BlankJob<T, Device>& job);

/// A `Blanking` in the form that the jobs take, and their two steps. Neither waits.
template <class In, class Space>
class BlankRule {
 public:
  /// A `causal` rule looks at no later sample. Waits.
  BlankRule(Context<Space>& context, int columns, const Blanking& blanking, bool causal);

  int columns() const { return columns_; }
  const BlankReach& reach() const { return reach_; }

  void flag(Context<Space>& context, Traces<const In, Space> stored, std::int16_t* flags) const;
  void mark(Context<Space>& context, BlankMask<Space> flags, Traces<std::int16_t, Space> mask,
            const std::int64_t* origin = nullptr) const;

 private:
  int columns_;
  int most_saturated_;
  BlankReach reach_;
  Buffer<In, Space> lowest_;
  Buffer<In, Space> highest_;
  Buffer<std::int32_t, Space> gap_columns_;
  Buffer<In, Space> zeros_;
  Buffer<SampleRange, Space> excluded_;
  Buffer<SampleRange, Space> joins_;
};

}  // namespace spikefront::detail
