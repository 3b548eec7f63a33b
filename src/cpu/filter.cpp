// Both filters work on strips of lanes. For the causal filter a lane is a channel. For the
// zero-phase filter it is one block of one channel, so that a few channels still fill the vectors
// and the cores.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/filter.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include <span>
#include "cpu/cascade-inl.hpp"
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/filter.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// Filtering a value takes about as long as copying this many bytes.
constexpr std::int64_t value_cost = 16;

/// A channel with no column gives zeros, whatever its gain.
template <class In, class T>
T scale_of(const FilterArguments<In, T, Host>& job, int channel) {
  return column_of(job.columns, channel, job.input.channels) < 0 ? T(0) : job.scale(channel);
}

/// Prefetches the input of some channels, if their columns lie close together.
template <class In, class T>
Lookahead input_ahead(const FilterArguments<In, T, Host>& job, int first, int count,
                      SampleRange range) {
  const int low = column_of(job.columns, first, job.input.channels);
  const int high = column_of(job.columns, first + count - 1, job.input.channels);
  if (low < 0 || high < low || high - low >= 2 * count) return {};
  return Lookahead(channels_of(job.input.slice(range), low, high - low + 1));
}

/// One strip of the zero-phase filter. Time is counted from the start of each lane's block.
///
/// Near the ends of a recording the lanes' runs differ. A constant input leaves a resting state as
/// it is, so a lane that starts late in either direction is fed its first value until then.
template <class In, class T>
class ZeroPhaseStrip {
 public:
  using Job = ZeroPhaseJob<In, T, Host>;
  static constexpr int width = CascadeLanes<T>::width;

  /// Blocks start on whole vectors, unless that would leave many lanes empty.
  static std::int64_t lanes_per_block(const Job& job) {
    const int channels = job.output.channels;
    return channels < 4 * lanes<T> ? channels : round_up(channels, lanes<T>);
  }
  static std::int64_t first_block(const Job& job) {
    return floor_div(job.output.range().start, job.grid.length);
  }
  static std::int64_t blocks(const Job& job) {
    return floor_div(job.output.range().stop - 1, job.grid.length) + 1 - first_block(job);
  }
  static std::int64_t strips(const Job& job) {
    return ceil_div(blocks(job) * lanes_per_block(job), width);
  }
  /// One tile for the warm-up, and the rest of the forward pass.
  static std::int64_t buffer_size(const Job& job, std::int64_t tile) {
    return whole_lines<T>((tile + job.grid.length + job.grid.warm_up + job.grid.padding) * width);
  }

  ZeroPhaseStrip(const Job& job, std::int64_t index, std::int64_t tile, T* buffer)
      : job_(job), tile_(tile), buffer_(buffer), cascade_(job.cascade) {
    const std::int64_t stride = lanes_per_block(job);
    const std::int64_t end = std::min((index + 1) * width, blocks(job) * stride);
    for (std::int64_t lane = index * width; lane < end; lane += stride - lane % stride) {
      const auto channel = static_cast<int>(lane % stride);
      const auto count = std::min<std::int64_t>(job.output.channels - channel, end - lane);
      if (count <= 0) continue;
      add_piece(first_block(job) + lane / stride, static_cast<int>(lane % width), channel,
                static_cast<int>(count));
    }
  }

  void filter() {
    forward();
    for (const Piece& piece : pieces()) {
      for (std::int64_t time = piece.run.stop; time < run_.stop; ++time) {
        std::copy_n(row(time - 1) + piece.lane, piece.count, row(time) + piece.lane);
      }
    }
    backward();
  }

 private:
  /// Neighbouring channels of one block.
  struct Piece {
    int lane;
    int channel;
    int count;
    std::int64_t origin;  ///< The block's first sample.
    SampleRange run;

    SampleRange samples(SampleRange times) const {
      return {origin + times.start, origin + times.stop};
    }
  };

  void add_piece(std::int64_t block, int lane, int channel, int count) {
    const std::int64_t origin = job_.grid.block(block).start;
    const SampleRange run = job_.grid.run_of(block, job_.input.range());
    pieces_[piece_count_] = {lane, channel, count, origin, {run.start - origin, run.stop - origin}};
    if (count > pieces_[widest_].count) widest_ = piece_count_;
    ++piece_count_;
    run_ = {std::min(run_.start, run.start - origin), std::max(run_.stop, run.stop - origin)};
    first_kept_ =
        std::min(first_kept_, std::max<std::int64_t>(job_.output.first_sample - origin, 0));
    for (int i = 0; i < count; ++i) scales_[lane + i] = scale_of(job_, channel + i);
    used_lanes_ += count;
    meets_blanks_ = meets_blanks_ || has_marks(job_.blanked, {run.start - 1, run.stop});
  }

  std::span<const Piece> pieces() const { return std::span(pieces_).first(piece_count_); }

  /// Where the forward pass keeps a time from `first_kept_` on.
  T* row(std::int64_t time) const { return buffer_ + (tile_ + time - first_kept_) * width; }

  static View<T> lanes_at(T* rows, const Piece& piece, SampleRange times) {
    return tile_at(rows + piece.lane, Layout::time_major, piece.count, piece.samples(times), width);
  }

  void load(const Piece& piece, SampleRange times, T* rows) const {
    const View<T> tile = lanes_at(rows, piece, times);
    const SampleRange run = piece.samples(piece.run);
    const SampleRange plain = run.within(job_.input.range()).within(tile.range());
    if (!plain.empty()) gather(job_.input, job_.columns, piece.channel, tile.slice(plain));
    if (plain == tile.range()) return;
    for (std::int64_t sample = tile.range().start; sample < tile.range().stop; ++sample) {
      if (plain.contains(sample)) continue;
      const std::int64_t source = std::clamp(sample, run.start, run.stop - 1);
      for (int i = 0; i < piece.count; ++i) {
        const int column = column_of(job_.columns, piece.channel + i, job_.input.channels);
        tile(i, sample) = column < 0 ? T(0) : padded_sample<T>(job_.input, column, source);
      }
    }
  }

  std::uint64_t held_lanes(std::int64_t time) const {
    std::uint64_t held = 0;
    for (const Piece& piece : pieces()) {
      if (time >= piece.run.start && !job_.holds_padded(piece.origin + time)) continue;
      held |= UINT64_MAX >> (64 - piece.count) << piece.lane;
    }
    return held;
  }

  void forward() {
    std::array<T, width> gains;
    gains.fill(job_.cascade.gain);
    const Piece& widest = pieces_[widest_];
    for (std::int64_t time = run_.start; time < run_.stop;) {
      const bool warming = time < first_kept_;
      const SampleRange times{time, std::min(time + tile_, warming ? first_kept_ : run_.stop)};
      T* const rows = warming ? buffer_ : row(time);
      if (used_lanes_ < width) std::fill_n(rows, times.size() * width, T(0));
      for (const Piece& piece : pieces()) load(piece, times, rows);
      if (time == run_.start) cascade_.rest_at(rows);
      time = times.stop;
      if (meets_blanks_) {
        cascade_.run_holding(rows, times.size(), gains.data(),
                             [&](std::int64_t row) { return held_lanes(times.start + row); });
        continue;
      }
      const SampleRange later = widest.samples({time + tile_, time + 2 * tile_});
      cascade_.run(rows, times.size(), width, gains.data(),
                   input_ahead(job_, widest.channel, widest.count, later));
    }
  }

  View<T> output_of(const Piece& piece, SampleRange times) const {
    const SampleRange kept = piece.samples(times.within({0, job_.grid.length}));
    return channels_of(job_.output.slice(kept), piece.channel, piece.count);
  }

  void backward() {
    cascade_.rest_at(row(run_.stop - 1));
    for (std::int64_t time = run_.stop; time > first_kept_;) {
      const SampleRange times{std::max(floor_div(time - 1, tile_) * tile_, first_kept_), time};
      time = times.start;
      cascade_.run(row(times.stop - 1), times.size(), -width, scales_.data(),
                   Lookahead(output_of(pieces_[widest_], {time - tile_, time})));
      for (const Piece& piece : pieces()) {
        const View<T> output = output_of(piece, times);
        copy_tile(read_only(lanes_at(row(time), piece, times).slice(output.range())), output);
      }
    }
  }

  const Job& job_;
  std::int64_t tile_;
  T* buffer_;
  std::array<Piece, width> pieces_;
  std::size_t piece_count_ = 0;
  std::size_t widest_ = 0;
  int used_lanes_ = 0;
  bool meets_blanks_ = false;
  SampleRange run_{INT64_MAX, INT64_MIN};  ///< Covers the runs of all pieces.
  std::int64_t first_kept_ = INT64_MAX;
  std::array<T, width> scales_{};
  CascadeLanes<T> cascade_;
};

template <class In, class T>
void execute(Context<Host>& context, const ZeroPhaseJob<In, T, Host>& job) {
  using Strip = ZeroPhaseStrip<In, T>;
  const TuningTable& table = TuningOf<Host>::filter;
  const std::int64_t usual = table.in(job.input.layout).usual_tile(sizeof(T) * Strip::width);
  const std::int64_t tile =
      std::min(choose_tile(context, table, job.output, usual), job.grid.length);
  const std::int64_t length = std::min(job.grid.length, job.input.samples);
  const Team team(context, Strip::strips(job), length * Strip::width * value_cost);
  const std::int64_t size = Strip::buffer_size(job, tile);
  const auto [buffers] = scratch_arrays<T>(context, size * team.size());
  team.for_each([&](std::int64_t index, int worker) {
    Strip(job, index, tile, buffers + worker * size).filter();
  });
}

/// Filters the channels `first` onwards. The job's state has the rows of `CascadeLanes::state`,
/// after one for the place in the flush period, which is 0 only before the first sample.
template <class In, class T>
void filter_causal_strip(const CausalJob<In, T, Host>& job, int first) {
  constexpr int width = CascadeLanes<T>::width;
  static_assert(1 + CascadeLanes<T>::state_rows < causal_state_rows);
  const int channels = job.output.channels;
  const int count = std::min(width, channels - first);
  std::array<T, width> scales{};
  for (int i = 0; i < count; ++i) scales[i] = scale_of(job, first + i);

  alignas(cache_line) T rows[flush_period * width];
  std::fill_n(rows, std::min<std::int64_t>(job.output.samples, flush_period) * width, T(0));
  CascadeLanes<T> cascade(job.cascade);
  cascade.rest_at(rows);
  const View<T> state = channels_of(cascade.state(), 0, count);
  const View<T> saved =
      time_major<Host>(job.state + channels + first, count, state.samples, channels);
  copy_tile(read_only(saved), state);

  auto place = static_cast<std::int64_t>(job.state[first]);
  const SampleRange all = job.output.range();
  for (std::int64_t sample = all.start; sample < all.stop;) {
    const SampleRange range{sample,
                            std::min(sample + flush_period - place % flush_period, all.stop)};
    const View<T> tile = tile_at(rows, Layout::time_major, count, range, width);
    gather(job.input, job.columns, first, tile);
    if (place == 0) cascade.rest_at(rows);
    sample = range.stop;
    if (has_marks(job.blanked, {range.start - 1, range.stop})) {
      cascade.run_holding(rows, range.size(), scales.data(), [&](std::int64_t row) {
        return job.holds(range.start + row) ? UINT64_MAX : 0;
      });
    } else {
      cascade.run(rows, range.size(), width, scales.data(),
                  input_ahead(job, first, count, {sample, sample + flush_period}));
    }
    copy_tile(read_only(tile), channels_of(job.output.slice(range), first, count));
    place = place % flush_period + range.size();
    if (place != flush_period) continue;
    cascade.flush_dead_lanes();
    cascade.restart_non_finite_lanes(
        job.state + std::ptrdiff_t{causal_state_rows - 1} * channels + first, count);
  }
  copy_tile(read_only(state), saved);
  std::fill_n(job.state + first, count, static_cast<T>(place));
}

template <class In, class T>
void execute(Context<Host>& context, const CausalJob<In, T, Host>& job) {
  constexpr int width = CascadeLanes<T>::width;
  Team(context, ceil_div(job.output.channels, width), job.output.samples * width * value_cost / 2)
      .for_each([&](std::int64_t strip, int) {
        filter_causal_strip(job, static_cast<int>(strip) * width);
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

// Tiles are in samples, and their budget in bytes. Channel-major input needs whole cache lines.
constinit const TuningTable TuningOf<Host>::filter{
    .operation = "filter",
    .time_major = {.tile_budget = 4096, .tiles = {32, 64, 128}},
    .channel_major = {.usual = {.tile = 32}, .tiles = {32, 64, 128}}};

template <class In, class T>
void run(Context<Host>& context, const ZeroPhaseJob<In, T, Host>& job) {
  SPIKEFRONT_EXECUTE(context, job);
}

template void run(Context<Host>&, const ZeroPhaseJob<std::int16_t, float, Host>&);
template void run(Context<Host>&, const ZeroPhaseJob<float, float, Host>&);
template void run(Context<Host>&, const ZeroPhaseJob<std::int16_t, double, Host>&);
template void run(Context<Host>&, const ZeroPhaseJob<double, double, Host>&);

template <class In, class T>
void run(Context<Host>& context, const CausalJob<In, T, Host>& job) {
  SPIKEFRONT_EXECUTE(context, job);
}

template void run(Context<Host>&, const CausalJob<std::int16_t, float, Host>&);
template void run(Context<Host>&, const CausalJob<float, float, Host>&);
template void run(Context<Host>&, const CausalJob<std::int16_t, double, Host>&);
template void run(Context<Host>&, const CausalJob<double, double, Host>&);

}  // namespace spikefront::detail
#endif
