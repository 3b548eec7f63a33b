#pragma once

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
      : columns_(std::move(columns)), tracks_(columns_.size()) {}

  /// Every long run holds one of the triples of samples that are tried, so few rows are read.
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
    for (auto t = range.start; t + 2 < range.stop; t += least_constant_run - 2) {
      try_triple(chunk, t);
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

  void try_triple(Traces<const In, Host> chunk, std::int64_t t) {
    const In* const frame = &chunk(0, t);
    const std::int64_t next = chunk.sample_stride();
    const std::int64_t stride = chunk.channel_stride();
    const std::int32_t* const columns = columns_.data();
    for (std::size_t i = 0, count = columns_.size(); i < count; ++i) {
      const In* const value = frame + columns[i] * stride;
      // Two values are often equal by chance, so a branch on the first test would be costly.
      const int repeats = int{value[0] == value[next]} + int{value[0] == value[2 * next]};
      if (repeats == 2 && t >= tracks_[i].latest.stop) open(chunk, i, t);
    }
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
};

}  // namespace spikefront::detail
