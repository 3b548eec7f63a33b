#pragma once

#include <utility>

#include "run/engine/session.hpp"
#include "run/quality/quality.hpp"
#include "spikefront/blanking.hpp"

namespace spikefront::run {

/// Pushes what a `Preprocessor` or a `Detector` needs of the recording through it, and calls
/// `take(result, quality)` for each of its results, with what is known up to the end of that. It
/// reads `frames` if they are given, and else the plan's.
template <class In, class Space, template <class, class> class Stream, class Take>
Quality pass_through(Session& session, Context<Space>& context, Stream<In, Space>& stream,
                     const PreprocessOptions& processing, const Take& take,
                     const std::shared_ptr<const FrameSource>& frames = {}) {
  Plan plan = session.plan();
  if (frames) plan.input.frames = frames;
  Quality quality = quality_of(plan, processing);
  const auto hand_on = [&](const auto& result) {
    quality.add_blanked(blanked_stretches(context, stream.blanked()), plan.range);
    take(result, std::as_const(quality));
  };
  session.stream(context, frames_of<In>(plan, processing.columns), stream.input_range(),
                 [&](auto chunk) { hand_on(stream.push(context, chunk)); });
  hand_on(stream.finish(context));
  context.wait();
  session.tell_blanked(quality.blanked_in_words(plan.range, plan.recording().sample_rate));
  return quality;
}

}  // namespace spikefront::run
