#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/detail/stream/columns.hpp"
#include "spikefront/detail/stream/stage.hpp"
#include "spikefront/detail/stream/window.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::detail {

inline constexpr std::int64_t longest_chunk = std::int64_t{1} << 40;

/// The start of every pipeline: columns, gain and filter in one pass over the stored values.
///
/// For each chunk, call `take`, then `fill` for the slices in order, then `carry`.
template <class In, class Space>
class Head {
 public:
  using T = Computed<In>;

  Head(Context<Space>& context, int columns, std::int64_t max_chunk,
       const PreprocessOptions& options, bool live)
      : columns_(context, columns, options.columns, options.gains),
        filter_(options.band),
        zero_phase_(filter_ && !options.causal && !live),
        slice_length_(live ? whole_chunk : slice_length_for(context)),
        unread_(context, columns, zero_phase_ ? capacity_for(max_chunk) : 0) {
    if (filter_ && !zero_phase_) causal_.emplace(context, *filter_, channels());
    if (!zero_phase_) inbox_.reserve(context, max_chunk * columns);
  }

  int columns() const { return columns_.columns(); }
  int channels() const { return columns_.channels(); }
  /// The most samples to take through the stages at once, in whole blocks.
  std::int64_t slice_length() const { return slice_length_; }

  /// A causal filter has settled within its reach, but its last bits depend on all earlier samples,
  /// and it has to put out every sample that it takes.
  bool is_causal() const { return causal_.has_value(); }
  Reach reach() const {
    if (!filter_) return {};
    const BlockGrid& grid = filter_->grid();
    return zero_phase_ ? Reach{grid.warm_up, grid.warm_up, grid.length} : Reach{grid.warm_up};
  }

  std::vector<std::int32_t> spoilt_channels(Context<Space>& context) const {
    return causal_ ? causal_->spoilt_channels(context) : std::vector<std::int32_t>{};
  }

  void restart(Context<Space>& context, std::int64_t first_sample) {
    if (causal_) causal_->reset(context);
    unread_.restart(first_sample);
  }

  void take(Context<Space>& context, Chunk<In, Space> chunk) {
    chunk_ = zero_phase_ ? chunk : inbox_.fetch(context, chunk);
  }

  void fill(Context<Space>& context, Traces<T, Space> slice) {
    if (zero_phase_) {
      filter_zero_phase(context, columns_.input(holding(context, reach().support(slice.range()))),
                        *filter_, slice, columns_.template options<FilterOptions>());
      return;
    }
    const auto input = columns_.input(chunk_.traces.slice(slice.range()));
    if (causal_) {
      causal_->apply(context, input, slice, columns_.template options<FilterOptions>());
    } else {
      convert(context, input, slice, columns_.template options<ConvertOptions>());
    }
  }

  /// Keeps what the output that is still `to_come` needs of the chunk.
  void carry(Context<Space>& context, SampleRange to_come) {
    if (!zero_phase_) return;
    keep(context, {to_come.empty() ? received() : reach().support(to_come).start, received()});
  }

 private:
  static constexpr bool on_host = std::same_as<Space, Host>;
  static constexpr std::int64_t whole_chunk = 2 * longest_chunk;

  std::int64_t received() const { return chunk_.traces.range().stop; }

  /// A card takes a chunk whole. A CPU takes whole blocks: enough to occupy every thread, and no
  /// more than their caches hold.
  std::int64_t slice_length_for([[maybe_unused]] Context<Space>& context) const {
    if constexpr (on_host) {
      // The zero-phase filter gives a thread 64 blocks or channels at a time.
      const std::int64_t block = reach().block;
      const std::int64_t values_per_thread = zero_phase_ ? 256 * block : 1 << 17;
      constexpr std::int64_t most_values = 1 << 24;
      const std::int64_t samples =
          ceil_div(std::min(context.threads() * values_per_thread, most_values), channels());
      return ceil_div(samples, block) * block;
    } else {
      return whole_chunk;
    }
  }

  std::int64_t capacity_for(std::int64_t max_chunk) const {
    const auto [before, after, block] = reach();
    return before + std::min(max_chunk, slice_length_) + block + after;
  }

  void keep(Context<Space>& context, SampleRange needed) {
    unread_.drop_before(std::min(needed.start, received()));
    unread_.append(context, chunk_.slice({unread_.range().stop, needed.stop}));
  }

  /// On a CPU only the slices at a seam need a copy. On a card the copy costs less than filtering
  /// the seam apart would, and is most often the upload.
  Traces<const In, Space> holding(Context<Space>& context, SampleRange support) {
    if (on_host && support.start >= chunk_.traces.first_sample) return chunk_.traces;
    keep(context, {support.start, on_host ? support.stop : received()});
    return unread_.traces();
  }

  Columns<T, Space> columns_;
  std::optional<Butterworth> filter_;
  bool zero_phase_;
  std::optional<CausalFilter<T, Space>> causal_;
  std::int64_t slice_length_;
  Inbox<In, Space> inbox_;
  Window<In, Space> unread_;  ///< What the zero-phase filter has yet to read.
  Chunk<In, Space> chunk_;
};

}  // namespace spikefront::detail
