#pragma once

// One stage takes the pilot from the traces as the filter puts them out. A second subtracts the
// hum: offline once the next block has come, and if causal at once, from the blocks before.

#include <cstdint>

#include "spikefront/detail/hum.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

template <class T, class Space>
class HumPilotStage final : public Stage<T, Space> {
 public:
  /// A sample's own block, and the three before it in a causal stream.
  static constexpr int blocks_in_view = 4;

  /// `mask` is null if nothing is blanked.
  HumPilotStage(Context<Space>& context, const Hum& hum, Window<std::int16_t, Space>* mask,
                bool causal)
      : rule_(context, hum), mask_(mask), causal_(causal) {}

  const HumRule<T, Space>& rule() const { return rule_; }
  bool is_causal() const { return causal_; }
  BlankMask<Space> blanked() const { return mask_ ? mask_->traces() : BlankMask<Space>{}; }
  HumTrack<T> track(SampleClock clock) {
    return rule_.track_in({pilot_.data(), pilot_.size()}, {blocks_.data(), blocks_.size()}, causal_,
                          clock);
  }

  bool in_place() const override { return true; }

  void reserve(Context<Space>& context, std::int64_t samples) override {
    pilot_ = {context, circular_size(samples + blocks_in_view * rule_.block_length())};
    blocks_ = {context, circular_size(pilot_.size() / rule_.block_length() + 2)};
  }

  void restart(Context<Space>& context) override {
    zero(context, pilot_.span());
    zero(context, blocks_.span());
  }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> /*output*/,
             SampleClock clock) override {
    rule_.project(context, input, blanked(), input.range(), track(clock));
  }

 private:
  HumRule<T, Space> rule_;
  Window<std::int16_t, Space>* mask_;
  bool causal_;
  Buffer<T, Space> pilot_;
  Buffer<HumBlock, Space> blocks_;
};

template <class T, class Space>
class SubtractHumStage final : public Stage<T, Space> {
 public:
  explicit SubtractHumStage(HumPilotStage<T, Space>& pilot)
      : pilot_(pilot), block_(pilot.rule().block_length()) {}

  bool in_place() const override { return pilot_.is_causal(); }
  Reach reach() const override { return in_place() ? Reach{} : Reach{0, block_, block_}; }
  std::int64_t run_in() const override {
    return in_place() ? pilot_.blocks_in_view * block_ : block_;
  }
  void restart(Context<Space>& /*context*/) override { matched_until_ = INT64_MIN; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock clock) override {
    const HumRule<T, Space>& rule = pilot_.rule();
    const HumTrack<T> track = pilot_.track(clock);
    SampleRange fresh = output.range();
    if (!pilot_.is_causal()) {
      fresh = rule.support(output.range()).within({matched_until_, INT64_MAX});
      matched_until_ = fresh.stop;
      // At the end of the recording, the rest of the last blocks is missing.
      rule.project(context, input, {}, fresh.within({input.range().stop, INT64_MAX}), track);
    }
    rule.match(context, fresh, track);
    rule.subtract(context, input, output, pilot_.blanked(), track);
  }

 private:
  HumPilotStage<T, Space>& pilot_;
  std::int64_t block_;
  std::int64_t matched_until_ = INT64_MIN;
};

}  // namespace spikefront::detail
