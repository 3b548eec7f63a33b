#pragma once

#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

/// `good`, `dead`, `noisy`, or `unjudged` where a shank has under 4 good sites or no signal.
using Verdict = ChannelState;

/// Tests each channel against the ten nearest on its shank, in the noise windows. Nothing in the
/// rule is absolute, so units do not matter.
///
/// The traces are preprocessed up to the reference. `sites` has one for each channel; without them,
/// channels lie in one line. Throws `Error` if blanking leaves no window.
template <Stored In>
[[nodiscard]] std::vector<Verdict> judge_channels(Context<Host>& context, const Source<In>& source,
                                                  const PreprocessOptions& options = {},
                                                  const std::vector<Site>& sites = {});

}  // namespace spikefront
