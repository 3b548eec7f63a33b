#pragma once

// How each step of the chain is settled, in the file of its name. Their order holds across
// commands, so a step is left out or refused if the recording has had one that rules it out.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "run/base/messages.hpp"
#include "spikefront/run/detect.hpp"
#include "spikefront/run/preprocess.hpp"

namespace spikefront::run {

/// Whether its steps are those of our `preprocess`, and not another program's.
bool is_from_preprocess(const io::Recording& recording);
bool is_too_late(const io::Recording& recording, io::Step step);
/// Throws if it is too late for the step that `option` asks for.
void refuse_if_too_late(const io::Recording& recording, io::Step step, detail::Option option);

/// Whether a step of cleaning is to be taken, given its own switch.
inline bool is_on(const ProcessingOptions& options, std::optional<bool> step) {
  return step.value_or(options.clean.value_or(true));
}
/// With what the preset implies.
ProcessingOptions processing_of(const DetectOptions& options);

/// The faults that the recording can still be searched for, and its excluded intervals and joins.
/// It is not yet fitted.
Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options, const Warner& warn);
/// Those of the `faults` that are to be blanked, and the joins; or nothing.
std::optional<Blanking> resolve_blanking(const io::Recording& recording,
                                         const ProcessingOptions& options, Blanking faults);
/// Not if its `blanking` is there only for the joins.
bool blanks_anything(const PreprocessOptions& processing);

/// The delay of each of `columns`, or none if there is to be no phase shift.
std::vector<double> resolve_delays(const io::Recording& recording, const ProcessingOptions& options,
                                   const std::vector<std::int32_t>& columns, const Warner& warn);
/// Whether one of `columns` has a delay that is not corrected, or is not known to be.
bool may_have_delays(const io::Recording& recording, const std::vector<std::int32_t>& columns);

/// Settles what follows from the noise windows: blanking, hum, the channels if it `may_drop` any,
/// and with those the reference and the search for artefacts. `processing` has its filter and
/// delays.
void resolve_cleaning(Plan& plan, const ProcessingOptions& options, int threads, bool may_drop,
                      PreprocessOptions& processing, const Warner& warn);

/// Adds the reference, once the columns are final.
void resolve_reference(const io::Recording& recording, const ProcessingOptions& options,
                       PreprocessOptions& processing, const Warner& warn);

/// Gives a plan whose other steps are settled the matrix that whitens and interpolates.
void resolve_matrix(PreprocessPlan& plan, const Warner& warn);
/// Refuses more channels than `what` can have the covariance of.
void require_whitening_memory(std::size_t channels, std::string_view what);

}  // namespace spikefront::run
