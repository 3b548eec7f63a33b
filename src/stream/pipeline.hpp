#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "spikefront/stream/options.hpp"
#include "stream/head.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

/// The part of a range that a recording can have, with ends that are safe to add to.
inline SampleRange recordable(SampleRange range) { return range.within({0, max_sample / 2}); }

struct PipelineShape {
  int columns;
  std::int64_t max_chunk;
  std::int64_t history = 0;  ///< Samples of earlier output that stay in view.
  bool live = false;
  bool has_range = false;  ///< Every chunk then has to state its number.
};

/// The channels that a pipeline with these steps puts out.
template <class Stages>
int output_channels(int columns, const PreprocessOptions& options, const Stages& more) {
  int channels =
      options.matrix.empty() ? chosen_channels(columns, options.columns) : options.matrix.outputs();
  for (const auto& stage : more) channels = stage->channels(channels);
  return channels;
}

/// A head and a chain of stages over a stream: what `Preprocessor`, `Detector` and `estimate_noise`
/// share. A push does not wait.
///
/// In live mode every push lengthens every window by the size of its chunk, so that it can be
/// replayed. The output then starts `latency()` samples before the stream does.
template <class In, class Space>
class Pipeline {
 public:
  using T = Computed<In>;
  /// Called each time that the output has grown, while the new samples are still in cache.
  using AfterSlice = std::function<void()>;

  /// Runs the stages that `options` ask for, and then `more`.
  Pipeline(Context<Space>& context, const PipelineShape& shape, const PreprocessOptions& options,
           Stages<T, Space> more = {});

  int columns() const { return shape_.columns; }
  int channels() const { return links_.back().window.channels(); }
  const Head<In, Space>& head() const { return head_; }
  std::int64_t next_sample() const { return next_sample_; }
  Traces<T, Space> output() { return links_.back().window.traces(); }
  /// The marks of the output's samples, or none if nothing is blanked.
  BlankMask<Space> blanked();
  /// For the output, and for all that the stages are given.
  SampleClock clock() { return {position_.data(), push_start_}; }

  /// The most samples by which the output trails the input.
  std::int64_t latency() const { return links_.back().latency; }
  std::int64_t max_output() const { return shape_.max_chunk + latency(); }
  std::int64_t max_slice() const;

  /// The input that gives `range`, once a causal filter has settled.
  SampleRange support(SampleRange range) const;
  /// The input that gives `range` the bits that it has in the whole recording.
  SampleRange input_for(SampleRange range) const;

  /// Starts a stream at sample `first_input`, of which `range` is wanted. After a causal filter the
  /// output may start earlier. In live mode it waits.
  void restart(Context<Space>& context, SampleRange range, std::int64_t first_input);

  /// Extends the output by all that the chunk makes final.
  void push(Context<Space>& context, Chunk<In, Space> chunk, const AfterSlice& after_slice = {});
  /// Extends the output to the end of the recording.
  void finish(Context<Space>& context, const AfterSlice& after_slice = {});

  /// As `DriftCorrector::set_displacement`. Throws if no stage corrects drift.
  void set_displacement(Context<Space>& context, Span<const double, Host> displacement);

  /// Live mode: where the stream stands. An `AdvanceJob` has to move it on after each push.
  LivePosition* position() { return position_.data(); }
  /// Live mode: learns where replays have taken the stream. Waits.
  LivePosition catch_up(Context<Space>& context);

 private:
  /// The head, or a stage that is not in place, with the window that it writes.
  struct Link {
    Stage<T, Space>* source;  ///< Null for the head.
    Reach reach;
    std::int64_t latency;  ///< Of the window, behind the pipeline's input.
    std::int64_t history;  ///< The samples before its newest that the window's reader needs.
    Window<T, Space> window;
    std::vector<Stage<T, Space>*> in_place;  ///< The stages that follow, on the same window.
    SampleRange wanted;

    /// What the window must have held, for those stages to put out `range` as they would anywhere.
    SampleRange with_run_in(SampleRange range) const {
      if (range.empty()) return range;
      for (const Stage<T, Space>* stage : in_place) range.start -= stage->run_in();
      return recordable(range);
    }

    /// What must have passed by its source, to give the window `range`.
    SampleRange input_for(SampleRange range) const {
      range = reach.support(range);
      if (source && !range.empty()) range.start -= source->run_in();
      return range;
    }
  };

  void make_links(Context<Space>& context);
  void advance(Context<Space>& context, Chunk<In, Space> chunk, const AfterSlice& after_slice);
  void extend(Context<Space>& context, std::size_t index, std::int64_t stop);
  void pass_down(Context<Space>& context, std::size_t index, bool to_the_end);
  bool starts_with_zero(const Link& link) const;
  void resume_windows(const LivePosition& position);

  PipelineShape shape_;
  Head<In, Space> head_;
  std::int64_t step_;  ///< The most samples that a link after the head takes at once.
  Stages<T, Space> stages_;
  std::vector<Link> links_;
  Buffer<LivePosition, Space> position_;
  std::int64_t push_start_ = 0;  ///< The first sample of the last push.
  std::int64_t next_sample_ = 0;
  bool finished_ = false;
};

/// Pushes zeros through a live stream in every class of sizes, so that the context has the scratch
/// memory, the tuning and the kernels that its pushes need.
template <class In, class Space, class LiveStream>
void rehearse(Context<Space>& context, LiveStream& stream, int columns, std::int64_t max_chunk) {
  const auto silence = zeros<In>(context, max_chunk * columns);
  stream.reset(context, 0);
  for (std::int64_t samples = max_chunk;; samples = ceil_div(samples, 2)) {
    stream.push(context, time_major<Space>(silence.data(), columns, samples));
    if (samples == 1) break;
  }
  context.wait();
}

}  // namespace spikefront::detail
