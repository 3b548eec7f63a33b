#pragma once

#include <functional>
#include <optional>

#include "spikefront/run/detect.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

struct TracesOptions {
  RunOptions run{};
  ProcessingOptions processing{};
  io::Dtype out_dtype = io::Dtype::float32;  ///< Of `traces.bin`: `float32` or `int16`.
  bool whiten = false;                       ///< Into counts with a deviation of 200.
  bool interpolate = false;                  ///< Fills in the bad channels.
  bool correct_drift = false;  ///< Estimates the drift first, unless `motion` gives it.
};

struct PreprocessPlan : Plan {
  TracesOptions options{};
  PreprocessOptions preprocess{};
  std::vector<std::int32_t> matrix_columns{};  ///< For each row of `preprocess.matrix`, ascending.
  /// For `correct_drift`: how a run finds the spikes of the whole recording, to estimate their
  /// motion. It does not if `preprocess.drift` has been set.
  std::optional<DetectPlan> drift_detection{};

  /// The column of each channel that is put out.
  const std::vector<std::int32_t>& columns() const {
    return preprocess.matrix.empty() ? preprocess.columns : matrix_columns;
  }
};

/// Opens the input, and settles the channels and every step. It reads the noise windows, and uses
/// no GPU.
[[nodiscard]] PreprocessPlan plan_preprocess(const Input& input, const TracesOptions& options = {},
                                             const Observer& observer = {});

/// Makes the pass of `drift_detection`. Setting `preprocess.drift` to the result saves each run
/// that.
template <class Space>
[[nodiscard]] DriftCorrection estimate_correction(Context<Space>& context,
                                                  const PreprocessPlan& plan,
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
