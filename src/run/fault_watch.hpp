#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "run/frames.hpp"
#include "run/messages.hpp"
#include "run/result_folder.hpp"
#include "run/still_frames.hpp"
#include "spikefront/blanking.hpp"

namespace spikefront::run {

/// What a pass met within the plan's range. Each list is in order of its starts.
struct PassFaults {
  std::vector<Blanked> blanked;
  std::vector<Blanked> unblanked;  ///< Saturation without its margins, and still frames as gaps.
};

/// Looks for the faults that a pass does not blank, in the pieces as they are read, and keeps those
/// that it does.
template <class In>
class FaultWatch {
 public:
  FaultWatch(const Plan& plan, const ProcessingOptions& options,
             const PreprocessOptions& processing, std::int64_t first_sample);

  /// The plan's frames, which pass by this watch.
  Frames<In> frames();

  /// Takes the stretches of the stream's latest mask, which may overlap the one before.
  void add_blanked(const std::vector<Blanked>& stretches);

  /// Warns of what is not blanked.
  PassFaults finish(const Warner& warn);

 private:
  void look_for_saturation(Traces<const In, Host> piece);

  const Plan& plan_;
  Frames<In> source_;
  StillFrames still_;
  bool blanks_gaps_;
  Context<Host> caller_;  ///< Has no threads of its own, so every reader can use it at once.
  std::optional<detail::BlankRule<In, Host>> saturation_;
  std::mutex mutex_;
  std::vector<SampleRange> saturated_;
  std::vector<Blanked> blanked_;
};

/// The optional files that come of these steps.
inline OptionalFiles files_for(const PreprocessOptions& processing) {
  if (!processing.blanking) return {};
  return {.names = {"blanked.npy"}};
}

/// Writes `blanked.npy` if the folder wants it.
void write_blanked(const ResultFolder& folder, const PassFaults& faults);

/// The samples of `stretches`, ascending and apart, whatever their causes.
std::vector<SampleRange> merged(const std::vector<Blanked>& stretches);

}  // namespace spikefront::run
