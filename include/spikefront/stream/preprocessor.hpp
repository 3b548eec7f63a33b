#pragma once

#include <cstdint>

#include "spikefront/convert.hpp"
#include "spikefront/detail/chunk.hpp"
#include "spikefront/detail/given.hpp"
#include "spikefront/detail/pimpl.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront {

/// The steps of `PreprocessOptions` over a stream of `In`. How the stream is cut into chunks
/// changes no bit of the result.
template <Stored In, class Space>
class Preprocessor {
 public:
  using value_type = Computed<In>;

  /// For chunks of `columns` columns and up to `max_chunk` samples. Only the samples of `range` are
  /// put out. Waits.
  Preprocessor(Context<Space>& context, int columns, std::int64_t max_chunk,
               const PreprocessOptions& options = {}, SampleRange range = {});

  int channels() const;
  /// The samples to push: the first chunk starts at `start`, and the last ends at `stop` or at the
  /// end of the recording. The output is then what the whole recording would give.
  SampleRange input_range() const;
  /// The number of the first sample of the next chunk.
  std::int64_t next_sample() const;
  /// The most samples by which the output trails the input.
  std::int64_t latency() const;
  /// The most samples that one call returns.
  std::int64_t max_output() const;

  /// In µm for each channel, for the traces that later pushes put out, in place of the motion of
  /// the option `drift`. With no values they follow that again. Waits.
  void set_displacement(Context<Space>& context,
                        detail::Given<Span<const double, Host>> displacement);

  /// Takes the next samples, in either layout, and checks their numbers as a `Detector` does.
  /// Returns those that are now final: time-major, numbered as in the recording, and valid until
  /// the next call. Waits, so the chunk's memory is free on return.
  template <detail::MaybeConst<In> U, detail::ReachableFrom<Space> From>
  [[nodiscard]] Traces<const value_type, Space> push(Context<Space>& context,
                                                     Traces<U, From> chunk) {
    return push_chunk(context, chunk);
  }

  /// Ends the stream, and returns the rest. Waits.
  [[nodiscard]] Traces<const value_type, Space> finish(Context<Space>& context);

  /// What is blanked among the traces that were last returned, and valid as long as they are.
  BlankMask<Space> blanked();

 private:
  Traces<const value_type, Space> push_chunk(Context<Space>& context,
                                             detail::Chunk<In, Space> chunk);

  struct State;
  detail::Pimpl<State> state_;
};

}  // namespace spikefront
