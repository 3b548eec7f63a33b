#pragma once

// Stretches in which no good channel changes: gaps that were filled in, and padding.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "support/constant_runs.hpp"

namespace spikefront::run {

/// Finds them in the pieces of one pass, as those are read.
class StillFrames {
 public:
  StillFrames(std::vector<std::int32_t> columns, std::int64_t first_sample)
      : columns_(std::move(columns)), next_(first_sample) {}

  /// Any thread may bring any piece. It looks at the ends, and at a pair of frames in every 31.
  template <class T>
  void take(Traces<const T, Host> piece) {
    const SampleRange range = piece.range();
    const auto repeats = [&](std::int64_t t) {
      return std::ranges::all_of(columns_, [&](int c) { return piece(c, t) == piece(c, t - 1); });
    };
    std::vector<Run> runs;
    const auto add_run_at = [&](std::int64_t t) {
      if (!runs.empty() && t < runs.back().frames.stop) return;
      Run run{{t, t + 1}, 0};
      while (run.frames.start > range.start && repeats(run.frames.start)) --run.frames.start;
      while (run.frames.stop < range.stop && repeats(run.frames.stop)) ++run.frames.stop;
      for (const int c : columns_) run.hash = run.hash * 1000003 + std::hash<T>{}(piece(c, t));
      runs.push_back(run);
    };
    add_run_at(range.start);
    for (auto t = range.start + 1; t < range.stop; t += detail::least_constant_run - 1) {
      if (repeats(t)) add_run_at(t);
    }
    add_run_at(range.stop - 1);
    join(std::move(runs));
  }

  /// In order, after the last piece.
  std::vector<SampleRange> finish();

 private:
  struct Run {
    SampleRange frames;
    std::size_t hash;  ///< Of the frame that repeats.
  };

  void join(std::vector<Run> runs);
  void close_latest();

  std::vector<std::int32_t> columns_;
  std::mutex mutex_;
  std::map<std::int64_t, std::vector<Run>> early_;  ///< Pieces that came before their turn.
  std::int64_t next_;
  Run latest_{{0, 0}, 0};
  std::vector<SampleRange> found_;
};

}  // namespace spikefront::run
