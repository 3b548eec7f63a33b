#pragma once

namespace spikefront::bench {

/// Registers the cases that describe spikes, and the drift's, once `settings()` is final.
void register_spikes();

}  // namespace spikefront::bench
