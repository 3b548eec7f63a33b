#pragma once

#include <functional>

#include "spikefront/run/plan.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

struct TracesOptions {
  RunOptions run{};
  ProcessingOptions processing{};
  io::Dtype out_dtype = io::Dtype::float32;  ///< Of `traces.bin`: `float32` or `int16`.
};

struct PreprocessPlan : Plan {
  TracesOptions options{};
  PreprocessOptions preprocess{};
};

/// Opens the input, and settles the channels, the filter and the reference.
[[nodiscard]] PreprocessPlan plan_preprocess(const Input& input, const TracesOptions& options = {},
                                             const Observer& observer = {});

/// Hands the range's traces to `sink`, piece after piece: time-major, a channel for each of
/// `preprocess.columns`, in the unit of the gains. A piece is valid during the sink's call, and for
/// the work that the sink enqueues on the context. Waits.
template <class Space>
Summary preprocess(Context<Space>& context, const PreprocessPlan& plan,
                   const detail::Given<std::function<void(Traces<const float, Space>)>>& sink,
                   const Observer& observer = {});

/// Writes the files of `spikefront preprocess`.
Summary preprocess(const PreprocessPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
