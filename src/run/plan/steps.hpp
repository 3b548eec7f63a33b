#pragma once

// How each step of the chain is settled, in the file of its name. Their order holds across
// commands, so a step is left out or refused if the recording has had one that rules it out.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "run/base/messages.hpp"
#include "spikefront/run/preprocess.hpp"

namespace spikefront::run {

bool is_too_late(const io::Recording& recording, io::Step step);
/// Throws if it is too late for the step that `option` asks for.
void refuse_if_too_late(const io::Recording& recording, io::Step step, detail::Option option);
/// Warns that `what` is skipped, because it is too late for `step`.
void warn_of_skipping(const io::Recording& recording, io::Step step, std::string_view what,
                      const Warner& warn);

/// The saturation and gaps that the recording can still be searched for, blanked or not, and its
/// joins.
Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options);
/// What is to be blanked, and the joins; or nothing.
std::optional<Blanking> resolve_blanking(const Plan& plan, const ProcessingOptions& options,
                                         const Warner& warn);
/// Not if its `blanking` is there only for the joins.
bool blanks_anything(const PreprocessOptions& processing);

/// The delay of each of `columns`, or none if there is to be no phase shift.
std::vector<double> resolve_delays(const io::Recording& recording, const ProcessingOptions& options,
                                   const std::vector<std::int32_t>& columns, const Warner& warn);
/// Whether one of `columns` has a delay that is not corrected, or is not known to be.
bool may_have_delays(const io::Recording& recording, const std::vector<std::int32_t>& columns);

/// Labels the columns of `processing`, which has no reference yet, and takes the dead and noisy
/// ones out of it if the options say so.
void detect_bad_columns(Plan& plan, const ProcessingOptions& options, int threads,
                        PreprocessOptions& processing, const Warner& warn);

/// Adds the reference, once the columns are final.
void resolve_reference(const io::Recording& recording, const ProcessingOptions& options,
                       PreprocessOptions& processing, const Warner& warn);

/// Gives a plan whose other steps are settled the matrix that whitens and interpolates.
void resolve_matrix(PreprocessPlan& plan, const Warner& warn);
/// Refuses more channels than `what` can have the covariance of.
void require_whitening_memory(std::size_t channels, std::string_view what);

}  // namespace spikefront::run
