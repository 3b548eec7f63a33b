#pragma once

// Recordings of neurons that move along their shanks.

#include <functional>
#include <string>
#include <vector>

#include "cli/recordings.hpp"

namespace spikefront::test {

inline constexpr int slow_rate = 10000;
inline constexpr int shank_sites = 24;

using Course = std::function<double(double seconds)>;

inline Course step_of(double size, double at = 6) {
  return [=](double seconds) { return seconds < at ? 0 : size; };
}

/// A shank for each course, of sites in a line 20 µm apart. One with no course has no neurons. It
/// writes `probe.csv`, and in `truth` the spikes of the neurons that lie well within a shank.
Frames moving_tissue(const std::vector<Course>& courses, unsigned seed = 1, int seconds = 12);

inline std::string saved(const Frames& frames) {
  return frames.save(slow_rate) + "--probe probe.csv --reference none ";
}

}  // namespace spikefront::test
