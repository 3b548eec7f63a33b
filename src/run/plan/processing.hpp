#pragma once

// From the options and the recording to what `detect`, `templates` and `preprocess` all do first.

#include <cstdint>
#include <optional>
#include <vector>

#include "run/base/messages.hpp"
#include "run/base/run_record.hpp"
#include "spikefront/run/plan.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

/// Throws for a recording that cannot hold spikes.
void require_spike_band(const io::Recording& recording);

/// The filter, if there is to be one. Sets the plan's `offsets` to suit it.
std::optional<Band> resolve_band(Plan& plan, const ProcessingOptions& options, const Warner& warn);

/// The good neural columns. Throws if there are none.
std::vector<std::int32_t> good_columns(const io::Recording& recording);

/// The good neural columns that are not flat. Sets the plan's `flat_columns`.
std::vector<std::int32_t> varying_columns(Plan& plan, const Warner& warn);

/// Blanking, filter, gains and delays for `columns`. If these are none, the result is not for a
/// stream, which would take that for all.
PreprocessOptions resolve_first_steps(const Plan& plan, const ProcessingOptions& options,
                                      const std::optional<Band>& band,
                                      std::vector<std::int32_t> columns, const Warner& warn);

/// Adds the reference, once the columns are final.
void resolve_reference(const io::Recording& recording, const ProcessingOptions& options,
                       PreprocessOptions& processing, const Warner& warn);

/// All of that with the verdicts, for a command that has no result without a channel.
PreprocessOptions plan_processing(Plan& plan, const ProcessingOptions& options, int threads,
                                  const Warner& warn);

/// Refuses more channels than `flag` can have the covariance of.
void require_whitening_memory(std::size_t channels, std::string_view flag);

bool has_common_gain(const PreprocessOptions& processing);

void record_band(NamedValues& settings, const std::optional<Band>& band);
void record_channels(RunRecord& record, const Plan& plan, const PreprocessOptions& processing,
                     const ProcessingOptions& options);

}  // namespace spikefront::run
