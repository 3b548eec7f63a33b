#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "run/source/feed.hpp"
#include "run/source/sampling.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::run {

/// What a fit on the CPU holds at once.
inline MemoryNeed window_memory(const io::Recording& recording, const PreprocessOptions& processing,
                                std::string what, std::string remedy) {
  const auto windows = detail::noise_windows(recording.samples, recording.sample_rate);
  const double window = windows.empty() ? 0 : static_cast<double>(windows.front().size());
  return {window * static_cast<double>(processing.columns.size() * sizeof(float)), std::move(what),
          std::move(remedy)};
}

/// A plan's recording as the `Source` that fits take. Every thread of `cpu` helps with each read.
template <class In>
class WindowSource {
 public:
  /// It reads into `pinned` if there is any, and up to `max_chunk` samples at a time.
  WindowSource(const Plan& plan, const std::vector<std::int32_t>& columns, Context<Host>& cpu,
               const Observer& observer, Span<std::byte, Host> pinned = {},
               std::int64_t max_chunk = INT64_MAX)
      : unpinned_(cpu, pinned.empty() ? 16 << 20 : 0),
        feed_(cpu, cpu, frames_of<In>(plan, columns), {}, observer) {
    const Span<std::byte, Host> memory = pinned.empty() ? unpinned_.span() : pinned;
    const io::Recording& recording = plan.recording();
    keep_inflated(plan, windows_with_run_in(recording), cpu.threads());
    const auto read = [this, &plan, &cpu, memory](SampleRange frames) {
      keep_inflated(plan, {frames}, cpu.threads());
      return feed_.load(frames, reinterpret_cast<In*>(memory.data()));
    };
    const std::int64_t room = memory.size() / std::int64_t{sizeof(In)} / recording.column_count();
    source_ = {recording.column_count(), recording.samples, recording.sample_rate, read,
               std::min(max_chunk, room)};
  }

  const Source<In>& source() const { return source_; }

 private:
  Buffer<std::byte, Host> unpinned_;
  mutable Feed<In, Host> feed_;
  Source<In> source_;
};

/// Returns `fit(source)` for a `WindowSource` of these arguments.
template <class Fit, class... Arguments>
auto with_windows(const Fit& fit, const Plan& plan, Arguments&&... arguments) {
  return with_frame_type(plan.recording(), [&]<class In>(In) {
    return fit(WindowSource<In>(plan, arguments...).source());
  });
}

}  // namespace spikefront::run
