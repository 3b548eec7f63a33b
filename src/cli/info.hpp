#pragma once

#include "spikefront/run/input.hpp"

namespace spikefront::cli {

struct InfoRequest {
  run::Input input;
  bool json = false;
};

void info(const InfoRequest& request);

}  // namespace spikefront::cli
