#pragma once

#include <cstdint>

#include "spikefront/blanking.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

/// Zeroes what the head has marked.
template <class T, class Space>
class BlankStage final : public Stage<T, Space> {
 public:
  explicit BlankStage(Window<std::int16_t, Space>& mask) : mask_(mask) {}

  bool in_place() const override { return true; }

  void apply(Context<Space>& context, Traces<const T, Space> /*input*/, Traces<T, Space> output,
             SampleClock /*clock*/) override {
    blank(context, output, mask_.traces());
  }

 private:
  Window<std::int16_t, Space>& mask_;
};

}  // namespace spikefront::detail
