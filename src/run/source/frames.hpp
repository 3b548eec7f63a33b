#pragma once

// A plan's frames, from its files or from the caller's source.

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "io/frames/conversion.hpp"
#include "run/base/budget.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

using io::internal::centre_of;
using io::internal::with_stored_type;

/// Frames of `columns` values that any number of threads may read at once.
template <class T>
struct Frames {
  int columns = 0;
  std::int64_t piece_frames = 0;  ///< As for `FrameSource`.
  std::function<void(SampleRange frames, T* out)> read;
};

/// The plan's frames, centred and less its offsets. `T` is `double`, or what `with_frame_type`
/// gives. Reading a value that cannot be processed in one of the `checked` columns throws,
/// unless the plan excludes its sample.
template <class T>
Frames<T> frames_of(const Plan& plan, const std::vector<std::int32_t>& checked);

/// Calls `work(In{})` with the type that the recording's frames are to be processed from.
template <class Work>
auto with_frame_type(const io::Recording& recording, Work work) {
  return io::size_of(recording.dtype) == 2 ? work(std::int16_t{}) : work(float{});
}

std::shared_ptr<const FrameSource> file_frames(const io::Recording& recording);

/// For intervals that are read again and again, as the noise windows are. If the plan reads
/// archives, this inflates their chunks there side by side, and its source keeps them, up to 1 GiB.
void keep_inflated(const Plan& plan, const std::vector<SampleRange>& intervals, int threads);

/// The same for intervals that a pass is about to read, which then inflates them.
void keep_once_inflated(const Plan& plan, const std::vector<SampleRange>& intervals);

/// What the threads of a pass hold of a source that has blocks of its own.
MemoryNeed block_memory(const Plan& plan, int threads);

}  // namespace spikefront::run
