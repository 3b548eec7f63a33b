#pragma once

#include "spikefront/fir.hpp"
#include "stream/stage.hpp"

namespace spikefront::detail {

template <class T, class Space>
class FirStage final : public Stage<T, Space> {
 public:
  FirStage(Context<Space>& context, const Taps& taps)
      : filter_(context, taps), reach_{taps.origin, taps.length - 1 - taps.origin} {}

  Reach reach() const override { return reach_; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock /*clock*/) override {
    filter_.apply(context, input, output);
  }

 private:
  FirFilter<T, Space> filter_;
  Reach reach_;
};

}  // namespace spikefront::detail
