#pragma once

#include "run/engine/session.hpp"
#include "run/quality/fault_watch.hpp"

namespace spikefront::run {

/// Pushes what a `Preprocessor` or a `Detector` needs of the recording through it, and hands each
/// of its results to `take`. It reads `frames` if they are given, and else the plan's.
template <class In, class Space, template <class, class> class Stream, class Take>
Quality pass_through(Session& session, Context<Space>& context, Stream<In, Space>& stream,
                     const ProcessingOptions& options, const PreprocessOptions& processing,
                     const Take& take, const std::shared_ptr<const FrameSource>& frames = {}) {
  Plan plan = session.plan();
  if (frames) plan.input.frames = frames;
  FaultWatch<In, Space> watch(context, plan, options, processing, stream.input_range().start);
  const auto hand_on = [&](const auto& result) {
    watch.add_blanked(stream.blanked());
    take(result);
  };
  session.stream(context, watch.frames(), stream.input_range(), [&](auto chunk) {
    watch.add_chunk(chunk);
    hand_on(stream.push(context, chunk));
  });
  hand_on(stream.finish(context));
  context.wait();
  return watch.finish(session.warner());
}

}  // namespace spikefront::run
