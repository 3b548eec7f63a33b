#pragma once

#include <spikefront/core/drift.hpp>

#include "io/base/json.hpp"

namespace spikefront::io::internal {

/// A folder that holds one `Motion` of SpikeInterface, which may be ours.
struct StoredDrift {
  explicit StoredDrift(const fs::path& folder);

  std::vector<fs::path> files;
  Json info;
  Drift drift;  ///< On the clock that it was stored with.
};

}  // namespace spikefront::io::internal
