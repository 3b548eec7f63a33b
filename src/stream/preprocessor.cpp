#include "spikefront/stream/preprocessor.hpp"

#include "stream/pipeline.hpp"
#include "support/instances.hpp"

namespace spikefront {

template <Stored In, class Space>
struct Preprocessor<In, Space>::State {
  State(Context<Space>& context, const detail::PipelineShape& shape,
        const PreprocessOptions& options, SampleRange range)
      : range(range), pipeline(context, shape, options) {
    detail::check_range("range", range);
    pipeline.restart(context, range, pipeline.input_for(range).start);
  }

  Traces<const value_type, Space> output(Context<Space>& context) {
    context.wait();
    return pipeline.output().slice(range);
  }

  SampleRange range;
  detail::Pipeline<In, Space> pipeline;
};

template <Stored In, class Space>
Preprocessor<In, Space>::Preprocessor(Context<Space>& context, int columns, std::int64_t max_chunk,
                                      const PreprocessOptions& options, SampleRange range)
    : state_(std::in_place, context,
             detail::PipelineShape{
                 .columns = columns, .max_chunk = max_chunk, .has_range = range != SampleRange{}},
             options, range) {}

template <Stored In, class Space>
int Preprocessor<In, Space>::channels() const {
  return state_->pipeline.channels();
}

template <Stored In, class Space>
SampleRange Preprocessor<In, Space>::input_range() const {
  return state_->pipeline.input_for(state_->range);
}

template <Stored In, class Space>
std::int64_t Preprocessor<In, Space>::next_sample() const {
  return state_->pipeline.next_sample();
}

template <Stored In, class Space>
std::int64_t Preprocessor<In, Space>::latency() const {
  return state_->pipeline.latency();
}

template <Stored In, class Space>
std::int64_t Preprocessor<In, Space>::max_output() const {
  return state_->pipeline.max_output();
}

template <Stored In, class Space>
auto Preprocessor<In, Space>::push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk)
    -> Traces<const value_type, Space> {
  state_->pipeline.push(context, chunk);
  return state_->output(context);
}

template <Stored In, class Space>
void Preprocessor<In, Space>::set_displacement(
    Context<Space>& context, detail::Given<Span<const double, Host>> displacement) {
  state_->pipeline.set_displacement(context, displacement);
}

template <Stored In, class Space>
auto Preprocessor<In, Space>::finish(Context<Space>& context) -> Traces<const value_type, Space> {
  state_->pipeline.finish(context);
  return state_->output(context);
}

template <Stored In, class Space>
BlankMask<Space> Preprocessor<In, Space>::blanked() {
  return state_->pipeline.blanked().slice(state_->range);
}

#define SPIKEFRONT_INSTANTIATE(In, Space) template class Preprocessor<In, Space>;
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
