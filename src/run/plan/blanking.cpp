#include <algorithm>

#include "run/base/units.hpp"
#include "run/plan/steps.hpp"
#include "spikefront/io/stretches.hpp"

namespace spikefront::run {
namespace {

using io::Step;

constexpr double margin_ms = 3;

double saturation_level_of(const io::Recording& recording) {
  if (recording.rail) return *recording.rail;
  if (recording.dtype == io::Dtype::int32) return INT32_MAX;
  return io::size_of(recording.dtype) == 2 ? INT16_MAX : 0;
}

std::vector<std::int64_t> joins_of(const io::Recording& recording) {
  std::vector<std::int64_t> joins;
  for (const io::Part& part : recording.parts) {
    if (part.start > 0) joins.push_back(part.start);
  }
  return joins;
}

}  // namespace

Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options) {
  const io::Recording& recording = plan.recording();
  const std::int64_t margin = ms_to_samples(margin_ms, recording.sample_rate);
  return {.rail = is_too_late(recording, Step::blank)
                      ? 0
                      : options.rail.value_or(saturation_level_of(recording)),
          .margin = static_cast<int>(std::min<std::int64_t>(margin, 1 << 16)),
          .columns = good_columns(recording),
          .offsets = plan.offsets,
          .joins = joins_of(recording)};
}

std::optional<Blanking> resolve_blanking(const Plan& plan, const ProcessingOptions& options,
                                         const Warner& warn) {
  const io::Recording& recording = plan.recording();
  if (options.blank) refuse_if_too_late(recording, Step::blank, "blank"_option);
  if (options.rail) refuse_if_too_late(recording, Step::blank, "rail"_option);
  if (!options.exclude.empty()) refuse_if_too_late(recording, Step::blank, "exclude"_option);

  const bool was_blanked = recording.has_applied(Step::blank);
  bool wanted = options.blank || options.clean;
  if (wanted && is_too_late(recording, Step::blank)) {
    if (!was_blanked) warn_of_skipping(recording, Step::blank, "blanking", warn);
    wanted = false;
  }
  if (!wanted && !was_blanked && options.exclude.empty() && recording.parts.empty())
    return std::nullopt;

  Blanking blanking = faults_to_look_for(plan, options);
  if (wanted && blanking.rail == 0) {
    warn(fmt::format(
        "the recording does not say where it saturates, so saturation is not blanked: pass {}",
        "rail"_option));
  }
  if (!wanted) blanking.rail = 0;
  // What an earlier command has blanked is stored as gaps, and stays blanked.
  blanking.gaps = wanted || was_blanked;
  if (!options.exclude.empty()) {
    std::vector<std::string> warnings;
    blanking.excluded = io::read_stretches(options.exclude, recording, &warnings);
    for (const std::string& warning : warnings) warn(warning);
  }
  return blanking;
}

bool blanks_anything(const PreprocessOptions& processing) {
  const std::optional<Blanking>& blanking = processing.blanking;
  return blanking && (blanking->joins.empty() || blanking->gaps || blanking->rail > 0 ||
                      !blanking->excluded.empty());
}

}  // namespace spikefront::run
