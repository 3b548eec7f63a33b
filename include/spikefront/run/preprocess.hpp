#pragma once

#include <functional>

#include "spikefront/run/plan.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

struct TracesOptions {
  RunOptions run{};
  ProcessingOptions processing{};
  io::Dtype out_dtype = io::Dtype::float32;  ///< Of `traces.bin`: `float32` or `int16`.
  bool whiten = false;                       ///< Into counts with a deviation of 200.
  bool interpolate = false;                  ///< Fills in the bad channels.
};

struct PreprocessPlan : Plan {
  TracesOptions options{};
  PreprocessOptions preprocess{};
  std::vector<std::int32_t> matrix_columns{};  ///< For each row of `preprocess.matrix`, ascending.

  /// The column of each channel that is put out.
  const std::vector<std::int32_t>& columns() const {
    return preprocess.matrix.empty() ? preprocess.columns : matrix_columns;
  }
};

/// Opens the input, and settles the channels and every step. It reads the noise windows, and uses
/// no GPU.
[[nodiscard]] PreprocessPlan plan_preprocess(const Input& input, const TracesOptions& options = {},
                                             const Observer& observer = {});

/// Hands the range's traces to `sink`, piece after piece: time-major, a channel for each of
/// `columns()`, in the unit of the gains unless whitened. A piece is valid during the sink's call,
/// and for the work that the sink enqueues on the context. Waits.
template <class Space>
Summary preprocess(Context<Space>& context, const PreprocessPlan& plan,
                   const detail::Given<std::function<void(Traces<const float, Space>)>>& sink,
                   const Observer& observer = {});

/// Writes the files of `spikefront preprocess`.
Summary preprocess(const PreprocessPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
