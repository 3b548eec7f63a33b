#include "run/still_frames.hpp"

#include <fmt/ranges.h>

#include "run/text.hpp"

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
  constexpr std::size_t most_named = 3;
  const SampleRange reported = latest_.frames.within(plan_.range);
  if (latest_.frames.size() < detail::least_constant_run || reported.empty()) return;
  if (reported.stop == plan_.recording().samples) {
    padding_ = reported;
    return;
  }
  ++gaps_;
  gap_samples_ += reported.size();
  if (first_gaps_.size() < most_named) first_gaps_.push_back(reported);
}

void StillFrames::report(const Warner& warn) {
  close_latest();
  const auto seconds = [&](std::int64_t samples) {
    return static_cast<double>(samples) / plan_.recording().sample_rate;
  };
  if (gaps_ > 0) {
    std::vector<std::string> places;
    places.reserve(first_gaps_.size());
    for (const auto [start, stop] : first_gaps_) {
      places.push_back(fmt::format("from {:.4f} to {:.4f} s", seconds(start), seconds(stop)));
    }
    warn(fmt::format(
        "the recording has {} of {} in all, in which every good channel holds zero or another "
        "constant: {}{}. Measured noise leaves gaps out, but the filter rings at their edges: "
        "distrust what is found there, or take the parts apart with --start and --stop",
        counted(gaps_, "gap"), readable_time(seconds(gap_samples_)), fmt::join(places, ", "),
        gaps_ > std::ssize(places) ? ", and more" : ""));
  }
  if (!padding_.empty()) {
    warn(fmt::format(
        "the recording ends in padding: from {0:.4f} s on, every good channel holds zero or "
        "another "
        "constant. Measured noise leaves that out, but the filter rings at its edge, and rates "
        "count it as time: pass --stop {0:.4f}",
        seconds(padding_.start)));
  }
}

}  // namespace spikefront::run
