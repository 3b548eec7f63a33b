#pragma once

// What cleaning learns from a recording's noise windows, in the order in which it is needed.
// `judge_channels` comes after the hum.

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/site.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront {

/// Suits a `Blanking` to a recording, from a few thousand of its frames. It gets each column's
/// quantisation step and usual values, and loses the columns that are stuck.
///
/// A recording with next to no noise runs straight by nature. It then takes only an exact line for
/// a gap, and with no noise at all it looks for neither gaps nor shanks that stand still.
template <Stored In>
[[nodiscard]] Blanking fit_blanking(Context<Host>& context, const Source<In>& source,
                                    Blanking blanking = {});

/// The noise windows that a hum is fitted to.
enum class HumWindows : std::uint8_t {
  all,
  first,  ///< Up to the first that has hum. This is quick, and good enough for `judge_channels`.
};

/// The hum of 50 or 60 Hz mains, or nothing if there is none to speak of. It is told from a regular
/// neuron by keeping its phase from block to block, which takes 0.7 s of recording.
///
/// The traces are preprocessed up to the filter, and must have no offsets. Throws `Error` if
/// blanking leaves no window.
template <Stored In>
[[nodiscard]] std::optional<Hum> fit_hum(Context<Host>& context, const Source<In>& source,
                                         const PreprocessOptions& options = {},
                                         HumWindows windows = HumWindows::all);

/// What finds artefacts in a stream with these options, with a margin of 3 ms and a span of 2.5 ms;
/// or nothing, for an array on which a neuron could pass for one. `sites` has one for each channel.
/// Throws `Error` if blanking leaves no window.
template <Stored In>
[[nodiscard]] std::optional<Artefacts> fit_artefacts(Context<Host>& context,
                                                     const Source<In>& source,
                                                     const PreprocessOptions& options,
                                                     const std::vector<Site>& sites);

}  // namespace spikefront
