#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "run/base/messages.hpp"
#include "run/plan/blanking.hpp"
#include "run/quality/still_frames.hpp"
#include "run/result/result_folder.hpp"
#include "run/source/frames.hpp"
#include "spikefront/blanking.hpp"

namespace spikefront::run {

/// What a pass met within the plan's range.
struct PassFaults {
  std::vector<Blanked> blanked;    ///< In order.
  std::vector<Blanked> unblanked;  ///< Saturation without its margins, and still frames as gaps.
  bool knows_saturation = false;   ///< It was looked for, in this pass or an earlier command's.
};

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
  PassFaults finish(const Warner& warn);

 private:
  /// A CPU looks for saturation while a piece is in the reader's cache. With a card, the readers
  /// have no time to spare, and the card has.
  static constexpr bool readers_look = std::same_as<Space, Host>;

  void look_for_saturation(Context<Space>& context, Traces<const In, Space> frames,
                           std::int16_t* flags);

  Context<Space>& context_;
  const Plan& plan_;
  Frames<In> source_;
  StillFrames still_;
  bool blanks_gaps_;
  bool has_rail_ = false;
  std::optional<detail::BlankRule<In, Space>> saturation_;
  Context<Host> reader_;  ///< Has no threads of its own, so every reader can use it at once.
  Buffer<std::int16_t, Space> chunk_flags_;
  std::mutex mutex_;
  std::vector<SampleRange> saturated_;
  std::vector<Blanked> blanked_;
};

/// Of what is not blanked. `blanks_gaps` says whether the run blanks gaps of zeros.
void warn_of_faults(const PassFaults& faults, const io::Recording& recording, bool blanks_gaps,
                    const Warner& warn);

/// Adds those of the next range, which starts at `cut`.
void append_faults(PassFaults& faults, const PassFaults& next, std::int64_t cut);

/// The optional files that come of these steps.
inline OptionalFiles files_for(const PreprocessOptions& processing) {
  if (!blanks_anything(processing)) return {};
  return {.names = {"blanked.npy"}};
}

/// Writes `blanked.npy` if the folder wants it.
void write_blanked(const ResultFolder& folder, const PassFaults& faults);

}  // namespace spikefront::run
