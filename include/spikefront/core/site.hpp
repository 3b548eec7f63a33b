#pragma once

namespace spikefront {

/// Where a channel lies on its probe, in µm. Channels on different shanks are never neighbours.
struct Site {
  double x = 0;
  double y = 0;  ///< Along the shank.
  double z = 0;
  int shank = 0;
  bool good = true;  ///< Nothing that is built from sites reads a channel that is not good.

  friend bool operator==(const Site&, const Site&) = default;
};

}  // namespace spikefront
