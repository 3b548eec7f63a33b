#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// So many equal stored values in a row are no signal: a gap, padding, or a dead or railed input.
inline constexpr std::int64_t least_constant_run = 32;

/// Follows the runs of equal values in some columns, over adjoining chunks.
template <class In>
class ConstantRuns {
 public:
  explicit ConstantRuns(std::vector<std::int32_t> columns)
      : columns_(std::move(columns)), tracks_(columns_.size()) {
    for (const std::size_t column : columns_) {
      is_followed_.resize(std::max(is_followed_.size(), column + 1));
      is_followed_[column] = 1;
    }
  }

  /// Every long run holds one of the few stretches that are tried, so most rows are never read.
  void take(Traces<const In, Host> chunk) {
    const SampleRange range = chunk.range();
    if (range.empty()) return;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Track& track = tracks_[i];
      if (track.latest.empty() || chunk(columns_[i], range.start) != track.value) {
        open(chunk, i, range.start);
      } else {
        lengthen(chunk, i);
      }
    }
    for (auto t = range.start; t + tried <= range.stop; t += least_constant_run - tried + 1) {
      if (chunk.is_time_major() && !any_repeats(&chunk(0, t), chunk.pitch)) continue;
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        const bool is_new = t >= tracks_[i].latest.stop;
        if (is_new && repeats(&chunk(columns_[i], t), chunk.sample_stride())) open(chunk, i, t);
      }
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (tracks_[i].latest.stop < range.stop) open(chunk, i, range.stop - 1);
    }
  }

  /// The parts of `window` in which the column at that index is in a long run, in order.
  std::vector<SampleRange> within(std::size_t index, SampleRange window) const {
    std::vector<SampleRange> parts;
    const auto add = [&](SampleRange run) {
      if (!run.within(window).empty()) parts.push_back(run.within(window));
    };
    const Track& track = tracks_[index];
    for (const SampleRange run : track.closed) add(run);
    if (track.latest.size() >= least_constant_run) add(track.latest);
    return parts;
  }

 private:
  struct Track {
    std::vector<SampleRange> closed;  ///< The long runs before the latest.
    SampleRange latest{0, 0};
    In value{};  ///< Of the latest run.
  };

  /// So many samples of noise are seldom equal on any channel of a probe.
  static constexpr int tried = 4;

  /// Two values are often equal by chance, so a branch on the first test would be costly.
  static bool repeats(const In* value, std::int64_t stride) {
    bool all = true;
    for (int i = 1; i < tried; ++i) all &= value[0] == value[i * stride];
    return all;
  }

  /// Compilers turn this into vector code.
  bool any_repeats(const In* frame, std::int64_t pitch) const {
    std::int16_t any = 0;
    for (std::size_t column = 0; column < is_followed_.size(); ++column) {
      any =
          static_cast<std::int16_t>(any | (is_followed_[column] & repeats(frame + column, pitch)));
    }
    return any != 0;
  }

  /// Makes the run that holds `sample` the latest.
  void open(Traces<const In, Host> chunk, std::size_t index, std::int64_t sample) {
    Track& track = tracks_[index];
    if (track.latest.size() >= least_constant_run) track.closed.push_back(track.latest);
    track.value = chunk(columns_[index], sample);
    track.latest = {sample, sample + 1};
    std::int64_t& start = track.latest.start;
    while (start > chunk.first_sample && chunk(columns_[index], start - 1) == track.value) --start;
    lengthen(chunk, index);
  }

  void lengthen(Traces<const In, Host> chunk, std::size_t index) {
    Track& track = tracks_[index];
    std::int64_t& stop = track.latest.stop;
    while (stop < chunk.range().stop && chunk(columns_[index], stop) == track.value) ++stop;
  }

  std::vector<std::int32_t> columns_;
  std::vector<Track> tracks_;
  std::vector<std::int16_t> is_followed_;  ///< 1 or 0 for each column up to the last that is.
};

}  // namespace spikefront::detail
