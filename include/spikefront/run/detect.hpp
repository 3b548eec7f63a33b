#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "spikefront/positions.hpp"
#include "spikefront/run/plan.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::run {

enum class Preset {
  none,
  spikeinterface,  ///< The peaks of SpikeInterface's `locally_exclusive`, with no cleaning.
};

enum class Method {
  threshold,  ///< Peaks of the traces.
  matched,    ///< Peaks of their score against a spike's shape, which finds smaller spikes.
};

enum class LocateChoice { point, centre, none };

struct DetectOptions {
  RunOptions run{};
  ProcessingOptions processing{};
  SpanOptions span{};
  double threshold = 5;           ///< In multiples of a channel's noise.
  std::filesystem::path noise{};  ///< A `.npy` with a level per column. By default it is measured.
  Polarity polarity = Polarity::negative;
  double radius = 50;    ///< Competing peaks lie within this many µm.
  double window_ms = 1;  ///< Competing peaks lie within this time.
  Preset preset = Preset::none;
  Method method = Method::threshold;
  std::optional<LocateChoice> locate{};  ///< By default `point`, where there is geometry.
  bool waveforms = false;
  int features = 0;  ///< The components for each channel of a waveform.
};

struct DetectPlan : Plan {
  DetectOptions options{};
  /// With no `preprocess.columns`, no channel is searched. The range is the plan's. A
  /// matched run fits its `matching`, unless that is given.
  DetectorOptions detector{};
  std::vector<float> noise{};  ///< A level per column; or empty, for the run to measure them.
  std::optional<Locate> locate{};
  /// `[options.features, span().width]`; or empty, for the run to fit it.
  std::vector<float> basis{};

  /// The column of each channel. A batch numbers its channels from 0.
  const std::vector<std::int32_t>& columns() const { return detector.preprocess.columns; }
  int channels() const { return static_cast<int>(columns().size()); }
  /// The longest templates that the batches' traces can fill.
  TemplateOptions span() const {
    const auto [before, after] = detector.margins();
    return {before, before + after};
  }
};

/// The next spikes of a run, in the context's memory space. It is valid during the sink's call, and
/// for the work that the sink enqueues on the context.
template <class Space>
struct Batch {
  /// Whole, not empty, and ordered by time. Its `capacity` is the number of spikes.
  ListRef<float, Space> spikes;
  /// Preprocessed and time-major. They cover the plan's `span()` about each spike.
  Traces<const float, Space> traces;
  /// A level per column: NaN where it is not used, and 0 where it yields no peaks.
  Span<const float, Host> noise;
  /// One for each spike, if the plan locates them. NaN on a channel that has no position.
  Span<const Location<float>, Space> locations{};
  /// If asked for, `[spikes, span().width, slots]`. The slots are those of the plan's `neighbours`.
  Span<const float, Space> waveforms{};
  Span<const float, Space> features{};  ///< If asked for, `[spikes, components, slots]`.
  Span<const float, Host> basis{};      ///< Of the features: `[components, span().width]`.

  /// Adds each spike to the unit that its label names, as `Templates::add` does. Does not wait.
  template <Real Sum>
  void add_to(Context<Space>& context, Templates<Space, Sum>& templates,
              Span<const std::int32_t, Space> labels) const {
    templates.add(context, traces, spikes, labels);
  }
};

/// Opens the input, and settles the channels, the preprocessing and the neighbours. It fits the
/// cleaning to the noise windows, and uses no GPU.
///
/// Like every call here, it throws `std::invalid_argument` for a wrong option, `io::FileError` for
/// a wrong file, and `Error` for what cannot fit in memory.
[[nodiscard]] DetectPlan plan_detect(const Input& input, const DetectOptions& options = {},
                                     const Observer& observer = {});

/// Measures the noise and fits whatever else the plan lacks, and hands every spike to `sink`, once
/// and in order. Reading and uploading go on meanwhile. If the GPU runs short of memory before the
/// first batch, it starts again with shorter chunks. Waits.
template <class Space>
Summary detect(Context<Space>& context, const DetectPlan& plan,
               const detail::Given<std::function<void(const Batch<Space>&)>>& sink,
               const Observer& observer = {});

/// The drift of each shank over the plan's range, as `motion/` would hold it. Waits.
template <class Space>
[[nodiscard]] Motion estimate_motion(Context<Space>& context, const DetectPlan& plan,
                                     const Observer& observer = {});

/// Writes the files of `spikefront detect`.
Summary detect(const DetectPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
