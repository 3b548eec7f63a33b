#pragma once

#include "spikefront/local_reference.hpp"
#include "stream/stage.hpp"

namespace spikefront::detail {

template <class T, class Space>
class LocalReferenceStage final : public Stage<T, Space> {
 public:
  LocalReferenceStage(Context<Space>& context, Reference method, const ChannelRows& rings)
      : method_(method), rings_(context, rings) {}

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock /*clock*/) override {
    subtract_local_reference(context, input.slice(output.range()), rings_, output, method_);
  }

 private:
  Reference method_;
  Rings<Space> rings_;
};

}  // namespace spikefront::detail
