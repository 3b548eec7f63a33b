#pragma once

#include <cstdint>

#include "spikefront/run/plan.hpp"

namespace spikefront::run {

struct SimulateOptions {
  int columns = 64;  ///< Of 385, the last is a sync word.
  double seconds = 10;
  std::uint64_t seed = 0;
  int threads = 0;      ///< 0 means the cores that this process may use.
  bool faults = false;  ///< Adds what goes wrong with a real probe, and the truth about it.
};

/// Its `input` makes up frames as they are read, so other commands can take it with no file.
struct SimulatePlan : Plan {
  SimulateOptions options{};
  int units = 0;
};

[[nodiscard]] SimulatePlan plan_simulate(const SimulateOptions& options = {},
                                         const Observer& observer = {});

/// Writes the files of `spikefront simulate`.
Summary simulate(const SimulatePlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
