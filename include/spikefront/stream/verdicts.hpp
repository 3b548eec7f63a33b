#pragma once

#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

/// `good`; one that `is_faulty`; or `unjudged`, among under 4 good sites or with no signal.
using Verdict = ChannelState;

/// Tests each channel in the noise windows. Its noise between spikes is set against that of the
/// channels that show spikes, and a sound neighbour that is like it clears it. Nothing in the rule
/// is absolute, so units do not matter.
///
/// The traces are preprocessed up to the phase shift. `sites` has one for each channel; without
/// them, channels lie in one line, far apart. Throws `Error` if blanking leaves no window.
template <Stored In>
[[nodiscard]] std::vector<Verdict> judge_channels(Context<Host>& context, const Source<In>& source,
                                                  const PreprocessOptions& options = {},
                                                  const std::vector<Site>& sites = {});

}  // namespace spikefront
