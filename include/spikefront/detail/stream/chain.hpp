#pragma once

#include <memory>

#include "spikefront/detail/stream/columns.hpp"
#include "spikefront/detail/stream/reference_stage.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::detail {

/// The stages that the options ask for after the head, in the order in which they run.
template <class T, class Space>
Stages<T, Space> stages_for(Context<Space>& context, int columns,
                            const PreprocessOptions& options) {
  const int channels = chosen_channels(columns, options.columns);
  check_size_if_given("groups", Span<const std::int32_t, Host>(options.groups), channels,
                      "channel");
  require(options.groups.empty() || options.reference, "groups are given, but no reference");

  Stages<T, Space> stages;
  if (options.reference) {
    stages.push_back(
        std::make_unique<ReferenceStage<T, Space>>(context, *options.reference, options.groups));
  }
  return stages;
}

}  // namespace spikefront::detail
