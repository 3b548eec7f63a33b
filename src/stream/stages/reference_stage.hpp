#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/reference.hpp"
#include "stream/stage.hpp"

namespace spikefront::detail {

template <class T, class Space>
class ReferenceStage final : public Stage<T, Space> {
 public:
  /// With no `groups`, all channels are one.
  ReferenceStage(Context<Space>& context, Reference method, const std::vector<std::int32_t>& groups)
      : method_(method) {
    if (!groups.empty()) groups_.emplace(context, groups);
  }

  bool in_place() const override { return true; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock /*clock*/) override {
    subtract_reference(context, input, output,
                       {.method = method_, .groups = groups_ ? &*groups_ : nullptr});
  }

 private:
  Reference method_;
  std::optional<Groups<Space>> groups_;
};

}  // namespace spikefront::detail
