#pragma once

#include <cstdint>

#include "spikefront/detail/hum.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

/// Offline it waits for the next block. A causal one works in place, from the blocks that it has
/// seen.
template <class T, class Space>
class HumStage final : public Stage<T, Space> {
 public:
  /// `mask` is null if nothing is blanked.
  HumStage(Context<Space>& context, const Hum& hum, Window<std::int16_t, Space>* mask, bool causal)
      : rule_(context, hum), mask_(mask), causal_(causal) {}

  Reach reach() const override {
    const std::int64_t block = rule_.block_length();
    return causal_ ? Reach{} : Reach{block, block, block};
  }
  bool in_place() const override { return causal_; }
  std::int64_t run_in() const override {
    return causal_ ? blocks_in_view * rule_.block_length() : 0;
  }

  void reserve(Context<Space>& context, std::int64_t samples) override {
    if (!causal_) return;
    pilot_ = {context, circular_size(samples + rule_.block_length())};
    blocks_ = {context, circular_size(samples / rule_.block_length() + blocks_in_view + 1)};
  }

  void restart(Context<Space>& context) override {
    zero(context, pilot_.span());
    zero(context, blocks_.span());
  }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock clock) override {
    const BlankMask<Space> blanked = mask_ ? mask_->traces() : BlankMask<Space>{};
    if (!causal_) {
      return rule_.subtract(context, input, output, blanked,
                            rule_.track_about(context, input, blanked, output.range()));
    }
    const HumTrack<T> track = rule_.track_in({pilot_.data(), pilot_.size()},
                                             {blocks_.data(), blocks_.size()}, true, clock);
    rule_.follow(context, input, blanked, output.range(), track);
    rule_.subtract(context, input, output, blanked, track);
  }

 private:
  /// A sample's own, and the three before it.
  static constexpr int blocks_in_view = 4;

  HumRule<T, Space> rule_;
  Window<std::int16_t, Space>* mask_;
  bool causal_;
  Buffer<T, Space> pilot_;
  Buffer<HumBlock, Space> blocks_;
};

}  // namespace spikefront::detail
