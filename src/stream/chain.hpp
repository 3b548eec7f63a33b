#pragma once

#include <memory>

#include "spikefront/stream/options.hpp"
#include "stream/columns.hpp"
#include "stream/stages/fir_stage.hpp"
#include "stream/stages/local_reference_stage.hpp"
#include "stream/stages/matrix_stage.hpp"
#include "stream/stages/reference_stage.hpp"

namespace spikefront::detail {

inline void check_stages(int channels, const PreprocessOptions& options) {
  check_size_if_given("delays", Span<const double, Host>(options.delays), channels, "channel");
  check_size_if_given("groups", Span<const std::int32_t, Host>(options.groups), channels,
                      "channel");
  require(options.groups.empty() || options.reference, "groups are given, but no reference");
  if (options.rings.size() == 0) return;
  require(options.reference.has_value(), "rings are given, but no reference");
  require(options.groups.empty(), "rings and groups are both given, but a reference takes one");
  require(options.rings.size() == channels, "rings has {} rows, but there are {} channels",
          options.rings.size(), channels);
}

/// The stages that the options ask for after the head, in the order in which they run.
template <class T, class Space>
Stages<T, Space> stages_for(Context<Space>& context, int columns,
                            const PreprocessOptions& options) {
  check_stages(chosen_channels(columns, options.columns), options);
  Stages<T, Space> stages;
  if (!options.delays.empty()) {
    stages.push_back(std::make_unique<FirStage<T, Space>>(context, delay_taps(options.delays)));
  }
  if (options.reference && options.rings.size() > 0) {
    stages.push_back(std::make_unique<LocalReferenceStage<T, Space>>(context, *options.reference,
                                                                     options.rings));
  } else if (options.reference) {
    stages.push_back(
        std::make_unique<ReferenceStage<T, Space>>(context, *options.reference, options.groups));
  }
  if (!options.matrix.empty()) {
    stages.push_back(std::make_unique<MatrixStage<T, Space>>(context, options.matrix));
  }
  return stages;
}

}  // namespace spikefront::detail
