#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness.hpp"

namespace spikefront::bench {

/// The flags of `spikefront-bench tune`.
struct TuneCommand {
  std::string device = "auto";
  int channels = 384;
  std::vector<std::int64_t> samples{usual_samples, batch_samples};
  double seconds = 15;
  bool in_double = false;
  bool all_candidates = false;
  bool list = false;
  bool clear = false;
};

void run(const TuneCommand& command);

}  // namespace spikefront::bench
