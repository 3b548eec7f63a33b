#pragma once

#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

enum class Verdict {
  good,
  dead,      ///< It is far quieter than its neighbours, or lacks what they have in common.
  noisy,     ///< What is its own is over twice as noisy as theirs.
  unjudged,  ///< Its site is not good, its shank has under 4 that are, or no window has a signal.
};

/// Judges each channel against the ten nearest on its shank, in the noise windows. Nothing in the
/// rule is absolute, so units do not matter.
///
/// The traces are preprocessed up to the reference. `sites` has one for each channel; without them,
/// channels lie in one line. Throws `Error` if blanking leaves no window.
template <Stored In>
[[nodiscard]] std::vector<Verdict> judge_channels(Context<Host>& context, const Source<In>& source,
                                                  const PreprocessOptions& options = {},
                                                  const std::vector<Site>& sites = {});

}  // namespace spikefront
