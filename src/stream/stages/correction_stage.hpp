#pragma once

#include "spikefront/correction.hpp"
#include "stream/stage.hpp"

namespace spikefront::detail {

template <class T, class Space>
class CorrectionStage final : public Stage<T, Space> {
 public:
  CorrectionStage(Context<Space>& context, const DriftCorrection& correction)
      : corrector_(context, correction) {}

  DriftCorrector<T, Space>& corrector() { return corrector_; }

  int channels(int input_channels) const override {
    require(corrector_.channels() == input_channels,
            "drift has {} sites, but there are {} channels", corrector_.channels(), input_channels);
    return input_channels;
  }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock clock) override {
    corrector_.apply(context, input.slice(output.range()), output, clock);
  }

 private:
  DriftCorrector<T, Space> corrector_;
};

}  // namespace spikefront::detail
