#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "spikefront/convert.hpp"
#include "stream/stage.hpp"

namespace spikefront::test {

/// Puts out each channel twice: `before` samples late, and then, after all of those, `after`
/// samples early. Past an end of the recording the nearest sample repeats.
template <class T, class Space>
class ShiftStage final : public detail::Stage<T, Space> {
 public:
  explicit ShiftStage(detail::Reach reach) : reach_(reach) {}

  detail::Reach reach() const override { return reach_; }
  int channels(int input_channels) const override { return 2 * input_channels; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             detail::SampleClock /*clock*/) override {
    const SampleRange support = reach_.support(output.range());
    EXPECT_LE(input.first_sample, std::max<std::int64_t>(support.start, 0));
    output.channels = input.channels;
    shift(context, input, -reach_.before, output);
    output.data += input.channels;
    shift(context, input, reach_.after, output);
  }

 private:
  static void shift(Context<Space>& context, Traces<const T, Space> input, std::int64_t ahead,
                    Traces<T, Space> output) {
    const auto moved = input.starting_at(input.first_sample - ahead);
    const SampleRange inner = moved.range().within(output.range());
    copy(context, moved.slice(inner), output.slice(inner));
    for (std::int64_t t = output.range().start; t < output.range().stop; ++t) {
      if (inner.contains(t)) continue;
      const std::int64_t nearest = SampleRange{moved.first_sample, moved.range().stop - 1}.clamp(t);
      copy(context, moved.slice({nearest, nearest + 1}), output.slice({t, t + 1}));
    }
  }

  detail::Reach reach_;
};

template <class T, class Space>
class NegateStage final : public detail::Stage<T, Space> {
 public:
  NegateStage(Context<Space>& context, int channels)
      : gains_(upload(context, std::vector<T>(channels, -1))) {}

  bool in_place() const override { return true; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             detail::SampleClock /*clock*/) override {
    convert(context, input, output, {.gains = gains_});
  }

 private:
  Buffer<T, Space> gains_;
};

/// For each reach, a shift and a negation.
template <class T, class Space>
detail::Stages<T, Space> shift_stages(Context<Space>& context, int channels,
                                      const std::vector<detail::Reach>& reaches) {
  detail::Stages<T, Space> stages;
  for (const detail::Reach& reach : reaches) {
    stages.push_back(std::make_unique<ShiftStage<T, Space>>(reach));
    stages.push_back(std::make_unique<NegateStage<T, Space>>(context, channels *= 2));
  }
  return stages;
}

}  // namespace spikefront::test
