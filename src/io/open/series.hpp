#pragma once

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// A path as one of a series that an acquisition numbers: run_g0_t10.imec0.ap has the pattern
/// run_gN_tN.imec0.ap, and the numbers 0 and 10. They sort in the order recorded.
struct SeriesPlace {
  fs::path pattern{};
  std::vector<std::int64_t> numbers{};
};

/// By gate and trigger, for a path with no extension.
SeriesPlace spikeglx_place(const fs::path& path);

/// By experiment and recording.
SeriesPlace openephys_place(const fs::path& path);

}  // namespace spikefront::io::internal
