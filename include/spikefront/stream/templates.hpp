#pragma once

#include <cstdint>

#include "spikefront/convert.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/pimpl.hpp"
#include "spikefront/templates.hpp"

namespace spikefront {

/// Accumulates templates for given spikes over a stream of `T`. A waveform that straddles chunks is
/// read whole, so the state is that of one `Templates::add` over the whole stream, bit for bit.
template <Real T, class Space, Real State = double>
class TemplateStream {
 public:
  /// Adds to `templates`, from a stream that starts at sample `first_sample`.
  TemplateStream(Context<Space>& context, Templates<Space, State> templates,
                 std::int64_t first_sample = 0);

  /// The number of the first sample of the next chunk.
  std::int64_t next_sample() const;

  /// Announces spikes: all at once, or a few at a time, before their samples are pushed. `samples`
  /// must not descend, also from one call to the next. A spike outside the stream, or with a label
  /// that is not a unit, is skipped and counted.
  void expect(detail::Given<Span<const std::int64_t, Host>> samples,
              detail::Given<Span<const std::int32_t, Host>> labels);

  /// Takes the next samples, any number in either layout, checks their numbers as a `Detector`
  /// does, and adds the waveforms that they complete. Waits, so the chunk's memory is free on
  /// return.
  template <detail::MaybeConst<T> U, detail::ReachableFrom<Space> From>
  void push(Context<Space>& context, Traces<U, From> chunk) {
    push_chunk(context, chunk);
  }

  /// Ends the stream, and adds or skips the remaining spikes. Waits.
  void finish(Context<Space>& context);

  Templates<Space, State>& templates();
  const Templates<Space, State>& templates() const;

 private:
  void push_chunk(Context<Space>& context, detail::Chunk<T, Space> chunk);

  class Accumulator;
  detail::Pimpl<Accumulator> accumulator_;
};

}  // namespace spikefront
