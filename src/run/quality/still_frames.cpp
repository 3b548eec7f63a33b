#include "run/quality/still_frames.hpp"

#include <utility>

namespace spikefront::run {

void StillFrames::join(std::vector<Run> runs) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t start = runs.front().frames.start;
  early_.emplace(start, std::move(runs));
  while (const auto piece = early_.extract(next_)) {
    for (const Run& run : piece.mapped()) {
      if (run.frames.start == latest_.frames.stop && run.hash == latest_.hash) {
        latest_.frames.stop = run.frames.stop;
      } else {
        close_latest();
        latest_ = run;
      }
    }
    next_ = latest_.frames.stop;
  }
}

void StillFrames::close_latest() {
  if (latest_.frames.size() >= detail::least_constant_run) found_.push_back(latest_.frames);
}

std::vector<SampleRange> StillFrames::finish() {
  close_latest();
  return std::move(found_);
}

}  // namespace spikefront::run
