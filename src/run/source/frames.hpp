#pragma once

// From a source's stored bytes to the values that are processed.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "run/source/file_frames.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Frames of `columns` values that any number of threads may read at once.
template <class T>
struct Frames {
  int columns = 0;
  std::int64_t piece_frames = 0;  ///< As for `FrameSource`.
  std::function<void(SampleRange frames, T* out)> read;
};

/// Calls `work(Stored{})` with the type that holds a value of `dtype`.
template <class Work>
void with_stored_type(io::Dtype dtype, Work work) {
  switch (dtype) {
    case io::Dtype::int16:
      return work(std::int16_t{});
    case io::Dtype::uint16:
      return work(std::uint16_t{});
    case io::Dtype::int32:
      return work(std::int32_t{});
    case io::Dtype::float32:
      return work(float{});
    case io::Dtype::float64:
      return work(double{});
  }
}

/// What `uint16` values are centred on, and 0 for other types.
constexpr int centre_of(io::Dtype dtype) { return dtype == io::Dtype::uint16 ? 32768 : 0; }

/// The plan's frames, centred and less its offsets. `T` is `double`, or what `with_frame_type`
/// gives. Reading a value that cannot be processed in one of the `checked` columns throws.
template <class T>
Frames<T> frames_of(const Plan& plan, const std::vector<std::int32_t>& checked);

/// Calls `work(In{})` with the type that the recording's frames are to be processed from.
template <class Work>
auto with_frame_type(const io::Recording& recording, Work work) {
  return io::size_of(recording.dtype) == 2 ? work(std::int16_t{}) : work(float{});
}

/// Reads `frames` in steps that stay in cache, unless the source has pieces of its own, and calls
/// `use(step, values)` for each.
template <class T, class Use>
void read_in_steps(const Frames<T>& source, SampleRange frames, Use use) {
  const std::int64_t step =
      source.piece_frames > 0 ? frames.size() : std::max((1 << 16) / source.columns, 1);
  const auto values =
      std::make_unique_for_overwrite<T[]>(std::min(step, frames.size()) * source.columns);
  for (std::int64_t first = frames.start; first < frames.stop; first += step) {
    const SampleRange part{first, frames.clamp(first + step)};
    source.read(part, values.get());
    use(part, static_cast<const T*>(values.get()));
  }
}

}  // namespace spikefront::run
