#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "run/quality/quality.hpp"
#include "run/source/frames.hpp"
#include "spikefront/blanking.hpp"
#include "spikefront/stream/options.hpp"
#include "support/constant_runs.hpp"

namespace spikefront::run {

/// Looks for the faults that a pass does not blank, and keeps those that it does.
template <class In, class Space>
class FaultWatch {
 public:
  FaultWatch(Context<Space>& context, const Plan& plan, const ProcessingOptions& options,
             const PreprocessOptions& processing, std::int64_t first_sample);

  /// The plan's frames, which pass by this watch as they are read.
  Frames<In> frames();
  /// Takes each chunk of those frames. Waits.
  void add_chunk(Traces<const In, Space> chunk);
  /// Takes the stream's latest mask, which may overlap the one before. Waits.
  void add_blanked(BlankMask<Space> mask);

  /// Warns of what is not blanked.
  Quality finish(const Warner& warn);

 private:
  /// A CPU looks for saturation while a block is in the reader's cache. With a GPU, the readers
  /// have no time to spare, and the GPU has.
  static constexpr bool readers_look = std::same_as<Space, Host>;

  void look_for_still_frames(Traces<const In, Host> block);
  void look_for_saturation(Context<Space>& context, Traces<const In, Space> frames,
                           std::int16_t* flags);

  Context<Space>& context_;
  const Plan& plan_;
  Frames<In> source_;
  const PreprocessOptions& processing_;
  Quality quality_;
  std::optional<detail::BlankRule<In, Space>> saturation_;
  Context<Host> reader_;  ///< Has no threads of its own, so every reader can use it at once.
  Buffer<std::int16_t, Space> chunk_flags_;
  std::mutex mutex_;
  std::vector<SampleRange> saturated_;
  detail::ConstantRuns still_frames_;  ///< In which no good channel changes.
  std::int64_t still_until_;
  /// The runs of blocks that were read before their turn, by their first sample.
  std::map<std::int64_t, std::vector<detail::ConstantRuns::Run>> early_runs_;
};

}  // namespace spikefront::run
