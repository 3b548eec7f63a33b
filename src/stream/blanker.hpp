#pragma once

#include <algorithm>
#include <cstdint>

#include "spikefront/detail/blanking.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

/// The `BlankMask` of a stream's latest samples. Each frame is looked at once.
template <class In, class Space>
class Blanker {
 public:
  Blanker(Context<Space>& context, int columns, const Blanking& blanking, bool causal)
      : rule_(context, columns, blanking, causal),
        causal_(causal),
        stored_(context, columns, 0),
        flags_(context, 1, 0),
        mask_(context, 1, 0) {}

  const BlankReach& reach() const { return rule_.reach(); }
  Window<std::int16_t, Space>& mask() { return mask_; }

  /// Keeps the marks of `history` samples before each chunk. `position` is null, unless live.
  void prepare(Context<Space>& context, std::int64_t history, std::int64_t max_chunk,
               const LivePosition* position) {
    history_ = history;
    position_ = position;
    const WindowOptions options{.replayable = position != nullptr};
    if (keeps_frames()) stored_ = {context, rule_.columns(), reach().history + max_chunk, options};
    flags_ = {context, 1, flag_history() + history + max_chunk, options};
    mask_ = {context, 1, 2 * history + max_chunk, options};
  }

  void restart(Context<Space>& context, std::int64_t first_sample) {
    if (position_ == nullptr) return skip_to(first_sample);
    resume({first_sample, first_sample});
    for (const auto earlier : {flags_.traces(), mask_.traces()}) {
      zero(context, Span<std::int16_t, Space>(earlier.data, earlier.samples));
    }
  }

  /// Live mode: learns the samples of the last push or replay.
  void resume(SampleRange pushed) {
    if (keeps_frames()) stored_.resume_with({pushed.start - reach().history, pushed.stop});
    flags_.resume_with({pushed.start - flag_history(), pushed.stop});
    mask_.resume_with({pushed.start - history_, pushed.stop});
  }

  void start_chunk() { mask_.keep_last(history_); }

  /// Takes those frames that are new, and extends the mask to `stop`, or as far as they go.
  /// `stored` has the history of those frames too.
  void extend(Context<Space>& context, Traces<const In, Space> stored, std::int64_t stop) {
    if (stored.first_sample > flags_.range().stop) skip_to(stored.first_sample);
    const SampleRange fresh = stored.range().within({flags_.range().stop, INT64_MAX});
    const SampleClock clock{position_, fresh.start};
    flags_.keep_last(flag_history());
    rule_.flag(context, stored, flags_.extend(context, fresh.size()), clock);

    const SampleRange due{mask_.range().stop, std::min(stop, flags_.range().stop)};
    const auto marks = mask_.extend(context, due.size());
    rule_.mark(context, flags_.traces(), marks, clock);
  }

  /// For a causal rule: extends the mask by the next chunk, which comes with no history.
  void take(Context<Space>& context, Traces<const In, Space> chunk) {
    if (keeps_frames()) {
      stored_.keep_last(reach().history);
      stored_.append(context, chunk);
    }
    extend(context, keeps_frames() ? stored_.traces() : chunk, INT64_MAX);
  }

 private:
  bool keeps_frames() const { return causal_ && reach().history > 0; }
  std::int64_t flag_history() const { return reach().widest().before + reach().widest().after; }

  void skip_to(std::int64_t sample) {
    stored_.restart(sample);
    flags_.restart(sample);
    mask_.restart(sample);
  }

  BlankRule<In, Space> rule_;
  bool causal_;
  Window<In, Space> stored_;
  Window<std::int16_t, Space> flags_;
  Window<std::int16_t, Space> mask_;
  std::int64_t history_ = 0;
  const LivePosition* position_ = nullptr;
};

}  // namespace spikefront::detail
