#pragma once

#include <cstdint>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/context.hpp"
#include "spikefront/detail/convert.hpp"
#include "spikefront/detail/mask.hpp"
#include "spikefront/detail/row_table.hpp"
#include "spikefront/detail/stillness.hpp"

namespace spikefront::detail {

inline constexpr int shortest_gap = 32;

/// What is true of a frame, given the frames before it.
struct FrameFlag {
  static constexpr int clipped = 1;   ///< Too many columns are at the saturation level.
  static constexpr int zero = 2;      ///< Every column is, or the frame is marked as missed.
  static constexpr int jump = 4;      ///< A column has jumped to `zero`, or it is marked so.
  static constexpr int straight = 8;  ///< In every column, with the two frames before it.
  static constexpr int still = 16;    ///< A shank is saturated.
};

/// Gives each of `frames`, of which there is at least one, all its flags but `still`.
template <class In, class Space>
struct FlagFramesJob {
  /// Fewer columns are all zero by chance.
  static constexpr int fewest_for_a_jump = 4;

  Traces<const In, Space> frames;
  Stillness<In, Space> stillness;
  std::int16_t* flags;
  /// Null, or for each column the ends of what is not at the saturation level.
  const In* lowest;
  const In* highest;
  int most_clipped;  ///< The columns that a sound frame may have there.
  Span<const StillColumn<In>, Space> gap_columns;  ///< Empty, not to look for gaps.
  Span<const std::int32_t, Space> status_columns;
  int missed_bit;

  SPIKEFRONT_HD void flag(std::int64_t t, int clipped) const {
    flags[t - frames.first_sample] =
        static_cast<std::int16_t>(clipped > most_clipped ? FrameFlag::clipped
                                  : gap_columns.empty()  ? 0
                                                         : gap_flags(t));
  }

 private:
  template <class Test>
  SPIKEFRONT_HD bool all(const Test& test) const {
    for (std::int64_t i = 0; i < gap_columns.size(); ++i) {
      if (!test(gap_columns.data()[i])) return false;
    }
    return true;
  }

  SPIKEFRONT_HD int gap_flags(std::int64_t t) const {
    using Column = StillColumn<In>;
    for (std::int64_t i = 0; i < status_columns.size(); ++i) {
      const int word =
          narrowed<std::int16_t>(static_cast<float>(frames(status_columns.data()[i], t)));
      if ((word >> missed_bit & 1) != 0) return FrameFlag::zero | FrameFlag::jump;
    }

    const auto are_zero = [&](std::int64_t sample) {
      return all([&](const Column& c) { return stillness.value(c, sample) == c.zero; });
    };
    const bool is_straight = stillness.has(t, 3) &&
                             all([&](const Column& c) { return stillness.runs_straight(c, t, 3); });
    const bool is_zero = are_zero(t);
    const bool is_jump = is_zero && gap_columns.size() >= fewest_for_a_jump &&
                         stillness.has(t, stillness.usual_steps + 2) && !are_zero(t - 1) &&
                         !all([&](const Column& c) { return !stillness.jumps(c, t); });
    return (is_straight ? FrameFlag::straight : 0) | (is_zero ? FrameFlag::zero : 0) |
           (is_jump ? FrameFlag::jump : 0);
  }
};

/// Adds `still` to the flags. It looks only every `length / 2` samples, on a grid that is fixed to
/// sample 0, and nearly every column is cleared by its first value.
template <class In, class Space>
struct StillShanksJob {
  Stillness<In, Space> stillness;
  Traces<std::int16_t, Space> flags;
  int length;
  const StillColumn<In>* columns;
  RowTable shanks;   ///< Places in `columns`.
  int fewest_votes;  ///< Besides a majority.

  SPIKEFRONT_HD int spacing() const { return length / 2; }
  /// At least as many as lie among the flags.
  SPIKEFRONT_HD std::int64_t probes() const { return ceil_div(flags.samples, spacing()); }
  SPIKEFRONT_HD std::int64_t probe(std::int64_t index) const {
    const std::int64_t first = stillness.clock(flags.first_sample);
    return flags.first_sample - first + (floor_div(first - 1, spacing()) + 1 + index) * spacing();
  }
  /// A stated saturation level comes first.
  SPIKEFRONT_HD bool looks_at(std::int64_t t) const {
    return t < flags.range().stop && stillness.has(t, length) &&
           (flags(0, t) & FrameFlag::clipped) == 0;
  }
  /// Of every `stride`-th column of a shank, from its `first`.
  SPIKEFRONT_HD int votes(int shank, std::int64_t t, int first, int stride) const {
    int count = 0;
    for (int i = first; i < shanks.size(shank); i += stride) {
      count += int{stillness.is_saturated(columns[shanks[shank][i]], t, length)};
    }
    return count;
  }
  SPIKEFRONT_HD void flag(int shank, std::int64_t t, int count) const {
    if (2 * count > shanks.size(shank) && count >= fewest_votes) flags(0, t) |= FrameFlag::still;
  }
};

/// The samples before and after a flag that it blanks.
struct Margins {
  int before = 0;
  int after = 0;

  /// Where the flags lie that blank some of `range`.
  SPIKEFRONT_HD SampleRange sources(SampleRange range) const {
    return {range.start - after, range.stop + before};
  }
};

/// How far the flag of a frame counts.
struct BlankReach {
  Margins clipped;
  Margins still;
  int zero_length;  ///< The zero frames that make a gap with no jump.
  int gap_ahead;    ///< How many frames of a gap may come after a sample.
  int history;      ///< The stored frames before its own that a flag depends on.

  /// Of all kinds of flag together.
  SPIKEFRONT_HD Margins widest() const {
    const auto most = [](int a, int b, int c) { return a > b && a > c ? a : b > c ? b : c; };
    return {most(clipped.before, still.before, gap_ahead),
            most(clipped.after, still.after, shortest_gap)};
  }
  int look_back() const { return widest().after + history; }
  int look_ahead() const { return widest().before; }
};

/// From the flags of frames to a mask of at least one sample, all of which have flags.
template <class Space>
struct MarkJob {
  BlankMask<Space> flags;
  Traces<std::int16_t, Space> mask;
  BlankReach reach;
  Span<const SampleRange, Space> excluded;  ///< Ascending and apart.
  Span<const SampleRange, Space> joins;     ///< Ascending and apart.
  SampleClock clock;

  /// Those that can mark a sample of `range`.
  SPIKEFRONT_HD BlankMask<Space> flags_near(SampleRange range) const {
    return flags.slice(reach.widest().sources(range));
  }

  /// `nearby` has every bit of the flags near the sample, and perhaps more.
  SPIKEFRONT_HD std::int16_t mark(std::int64_t sample, int nearby) const {
    const SampleRange alone{sample, sample + 1};
    const bool is_still = is_within(reach.still, nearby & FrameFlag::still, alone);
    const bool is_saturated =
        is_still || is_within(reach.clipped, nearby & FrameFlag::clipped, alone);
    const bool is_gap =
        nearby != 0 && (is_among_zeros(sample) || (!is_still && is_on_a_line(sample)));
    const int causes = (is_saturated ? Blanked::saturated : 0) | (is_gap ? Blanked::gap : 0) |
                       (meets(excluded, alone) ? Blanked::excluded : 0);
    return causes == 0 && meets(joins, alone) ? join_mark : static_cast<std::int16_t>(causes);
  }

  SPIKEFRONT_HD bool meets(Span<const SampleRange, Space> intervals, SampleRange range) const {
    const std::int64_t shift = clock(0);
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
  SPIKEFRONT_HD bool is_within(Margins margins, int flag, SampleRange range) const {
    if (flag == 0) return false;
    const BlankMask<Space> near = flags.slice(margins.sources(range));
    int seen = 0;
    for (int i = 0; i < near.samples; ++i) seen |= near.data[i];
    return (seen & flag) != 0;
  }

  /// The frames in a row about `t` that have a flag, as far as they bear on `sample`.
  SPIKEFRONT_HD SampleRange run_of(int flag, std::int64_t t, std::int64_t sample) const {
    const SampleRange near =
        SampleRange{sample + 1 - shortest_gap, sample + reach.gap_ahead + 1}.within(flags.range());
    const auto has_flag = [&](std::int64_t frame) {
      return near.contains(frame) && (flags(0, frame) & flag) != 0;
    };
    if (!has_flag(t)) return {t, t};
    SampleRange run{t, t + 1};
    while (has_flag(run.start - 1)) --run.start;
    while (has_flag(run.stop)) ++run.stop;
    return run;
  }

  SPIKEFRONT_HD bool is_among_zeros(std::int64_t sample) const {
    const SampleRange zeros = run_of(FrameFlag::zero, sample, sample);
    return !zeros.empty() && (zeros.size() >= reach.zero_length ||
                              ((flags(0, zeros.start) | flags(0, sample)) & FrameFlag::jump) != 0);
  }

  /// The first two frames of a line have no flag yet.
  SPIKEFRONT_HD bool is_on_a_line(std::int64_t sample) const {
    return run_of(FrameFlag::straight, sample, sample).size() >= shortest_gap - 2 ||
           run_of(FrameFlag::straight, sample + 2, sample).size() >= shortest_gap - 2;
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
template <class In>
void run(Context<Host>& context, const StillShanksJob<In, Host>& job);
template <class In>
void run(Context<Device>& context, const StillShanksJob<In, Device>& job);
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

  /// Fills the flags of some samples of `stored`, which has their `history` if the recording has.
  void flag(Context<Space>& context, Traces<const In, Space> stored,
            Traces<std::int16_t, Space> flags, SampleClock clock = {}) const;
  void mark(Context<Space>& context, BlankMask<Space> flags, Traces<std::int16_t, Space> mask,
            SampleClock clock = {}) const;

 private:
  int columns_;
  bool gaps_;
  int still_;
  Buffer<StillColumn<In>, Space> deciding_;
  UploadedRows<Space> shanks_;
  int fewest_votes_;
  BlankReach reach_;
  Buffer<In, Space> lowest_;
  Buffer<In, Space> highest_;
  Buffer<SampleRange, Space> excluded_;
  Buffer<SampleRange, Space> joins_;
  Buffer<std::int32_t, Space> status_columns_;
  int missed_bit_;
};

}  // namespace spikefront::detail
