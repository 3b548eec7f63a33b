#include <algorithm>

#include "run/base/units.hpp"
#include "run/plan/steps.hpp"
#include "spikefront/io/stretches.hpp"

namespace spikefront::run {

Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options,
                            const Warner& warn) {
  using io::Step;
  const io::Recording& recording = plan.recording();
  if (options.blank == true) refuse_if_too_late(recording, Step::blank, "blank"_option);
  if (options.rail) refuse_if_too_late(recording, Step::blank, "rail"_option);
  if (!options.exclude.empty()) refuse_if_too_late(recording, Step::blank, "exclude"_option);
  if (options.rail && !is_on(options, options.blank))
    warn(fmt::format("{} changes nothing, because blanking is off", "rail"_option));

  const auto samples_in = [&](double milliseconds, std::int64_t least) {
    return static_cast<int>(std::clamp<std::int64_t>(
        ms_to_samples(milliseconds, recording.sample_rate), least, 1 << 16));
  };
  Blanking faults{.margin = samples_in(3, 0),
                  .columns = good_columns(recording),
                  .offsets = plan.offsets,
                  .still = 0};
  // A filter has left nothing of saturation, but gaps may have been filled since.
  if (!is_too_late(recording, Step::blank)) {
    faults.rail = options.rail.value_or(recording.rail.value_or(0));
    faults.still = samples_in(2, 32);
  }
  for (const io::Part& part : recording.parts) {
    if (part.start > 0) faults.joins.push_back(part.start);
  }
  if (!options.exclude.empty()) {
    std::vector<std::string> warnings;
    faults.excluded = io::read_stretches(options.exclude, recording, &warnings);
    for (const std::string& warning : warnings) warn(warning);
  }
  return faults;
}

std::optional<Blanking> resolve_blanking(const io::Recording& recording,
                                         const ProcessingOptions& options, Blanking faults) {
  if (!is_on(options, options.blank)) {
    faults.rail = 0;
    faults.still = 0;
    faults.gaps = false;
  }
  // What an earlier command has blanked is stored as gaps, and stays blanked.
  if (recording.has_applied(io::Step::blank)) faults.gaps = true;
  const bool is_needed =
      faults.gaps || faults.rail > 0 || !options.exclude.empty() || !faults.joins.empty();
  return is_needed ? std::optional(std::move(faults)) : std::nullopt;
}

bool blanks_anything(const PreprocessOptions& processing) {
  const std::optional<Blanking>& blanking = processing.blanking;
  return processing.artefacts ||
         (blanking && (blanking->joins.empty() || blanking->gaps || blanking->rail > 0 ||
                       blanking->still != 0 || !blanking->excluded.empty()));
}

}  // namespace spikefront::run
