#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "spikefront/filter.hpp"
#include "spikefront/stream/options.hpp"
#include "stream/blanker.hpp"
#include "stream/columns.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

inline constexpr std::int64_t longest_chunk = std::int64_t{1} << 40;

/// The start of every pipeline: columns, gain and filter in one pass over the stored values, and
/// the marks of what is blanked.
///
/// For each chunk, call `take`, then `fill` for the slices in order, then `carry`.
template <class In, class Space>
class Head {
 public:
  using T = Computed<In>;

  Head(Context<Space>& context, int columns, std::int64_t max_chunk,
       const PreprocessOptions& options, bool live)
      : columns_(context, columns, options.columns, options.gains),
        filter_(filter_for(options, live)),
        zero_phase_(filter_ && !options.causal && !live),
        blanker_(blanker_for(context, columns, options, live)),
        looks_ahead_(zero_phase_ || (blanker_ && !options.causal && !live)),
        slice_length_(live ? whole_chunk : slice_length_for(context)),
        unread_(context, columns, looks_ahead_ ? capacity_for(max_chunk) : 0) {
    if (filter_ && !zero_phase_) causal_.emplace(context, *filter_, channels());
    if (!looks_ahead_) inbox_.reserve(context, max_chunk * columns);
  }

  int columns() const { return columns_.columns(); }
  int channels() const { return columns_.channels(); }
  /// The most samples to take through the stages at once, in whole blocks.
  std::int64_t slice_length() const { return slice_length_; }

  /// A causal filter has settled within its reach, but its last bits depend on all earlier samples,
  /// and it has to put out every sample that it takes.
  bool is_causal() const { return causal_.has_value(); }
  Reach reach() const {
    Reach reach = filter_reach();
    if (!blanker_) return reach;
    // The filter also asks whether the sample before its input is blanked.
    reach.before += blanker_->reach().look_back() + 1;
    reach.after += blanker_->reach().look_ahead();
    return reach;
  }

  /// Null if nothing is blanked.
  Blanker<In, Space>* blanker() const { return blanker_.get(); }
  Window<std::int16_t, Space>* mask() const { return blanker_ ? &blanker_->mask() : nullptr; }

  std::vector<std::int32_t> spoilt_channels(Context<Space>& context) const {
    return causal_ ? causal_->spoilt_channels(context) : std::vector<std::int32_t>{};
  }

  void restart(Context<Space>& context, std::int64_t first_sample) {
    if (causal_) causal_->reset(context);
    if (blanker_) blanker_->restart(context, first_sample);
    unread_.restart(first_sample);
  }

  void take(Context<Space>& context, Chunk<In, Space> chunk) {
    chunk_ = looks_ahead_ ? chunk : inbox_.fetch(context, chunk);
    if (!blanker_) return;
    blanker_->start_chunk();
    if (!looks_ahead_) blanker_->take(context, chunk_.traces);
  }

  void fill(Context<Space>& context, Traces<T, Space> slice) {
    const SampleRange support = reach().support(slice.range());
    const Traces<const In, Space> stored = looks_ahead_ ? holding(context, support) : chunk_.traces;
    if (blanker_ && looks_ahead_) {
      blanker_->extend(context, stored.slice(support), filter_reach().support(slice.range()).stop);
    }
    auto options = columns_.template options<FilterOptions>();
    if (blanker_) options.blanked = blanker_->mask().traces();
    const auto input = columns_.input(stored);
    if (zero_phase_) {
      filter_zero_phase(context, input, *filter_, slice, options);
    } else if (causal_) {
      causal_->apply(context, input.slice(slice.range()), slice, options);
    } else {
      convert(context, input.slice(slice.range()), slice,
              columns_.template options<ConvertOptions>());
    }
  }

  /// Keeps what the output that is still `to_come` needs of the chunk.
  void carry(Context<Space>& context, SampleRange to_come) {
    if (!looks_ahead_) return;
    keep(context, {to_come.empty() ? received() : reach().support(to_come).start, received()});
  }

 private:
  static constexpr bool on_host = std::same_as<Space, Host>;
  static constexpr std::int64_t whole_chunk = 2 * longest_chunk;

  static std::optional<Butterworth> filter_for(const PreprocessOptions& options, bool live) {
    if (!options.band) return std::nullopt;
    return Butterworth(options.causal || live ? for_causal_use(*options.band) : *options.band);
  }

  static std::unique_ptr<Blanker<In, Space>> blanker_for(Context<Space>& context, int columns,
                                                         const PreprocessOptions& options,
                                                         bool live) {
    if (!options.blanking && !options.artefacts) return nullptr;
    Blanking blanking = options.blanking.value_or(Blanking{.gaps = false, .still = 0});
    if (blanking.columns.empty()) blanking.columns = options.columns;
    if (!blanking.margin) blanking.margin = options.samples_in(3, 90);
    blanking.still = options.still_samples();
    return std::make_unique<Blanker<In, Space>>(context, columns, blanking, options.causal || live);
  }

  Reach filter_reach() const {
    if (!filter_) return {};
    const BlockGrid& grid = filter_->grid();
    return zero_phase_ ? Reach{grid.warm_up, grid.warm_up, grid.length} : Reach{grid.warm_up};
  }

  std::int64_t received() const { return chunk_.traces.range().stop; }

  /// A GPU takes a chunk whole. A CPU takes whole blocks: enough to occupy every thread, and no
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

  /// On a CPU only the slices at a seam need a copy. On a GPU the copy costs less than filtering
  /// the seam apart would, and is most often the upload.
  Traces<const In, Space> holding(Context<Space>& context, SampleRange support) {
    if (on_host && support.start >= chunk_.traces.first_sample) return chunk_.traces;
    keep(context, {support.start, on_host ? support.stop : received()});
    return unread_.traces();
  }

  Columns<T, Space> columns_;
  std::optional<Butterworth> filter_;
  bool zero_phase_;
  std::unique_ptr<Blanker<In, Space>> blanker_;
  bool looks_ahead_;
  std::optional<CausalFilter<T, Space>> causal_;
  std::int64_t slice_length_;
  Inbox<In, Space> inbox_;
  Window<In, Space> unread_;  ///< What a head that looks ahead has yet to read.
  Chunk<In, Space> chunk_;
};

}  // namespace spikefront::detail
