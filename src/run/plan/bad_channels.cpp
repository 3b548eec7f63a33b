#include <fmt/format.h>

#include <utility>

#include "estimate/noise_windows.hpp"
#include "run/base/text.hpp"
#include "run/plan/steps.hpp"
#include "run/source/window_source.hpp"
#include "support/limits.hpp"

namespace spikefront::run {
namespace {

constexpr std::string_view too_little_memory =
    "the channels are not tested, because there is too little memory for that";

MemoryNeed labelling_memory(const Plan& plan, const PreprocessOptions& processing) {
  return window_memory(plan.recording(), processing, "bad-channel detection",
                       fmt::format("check {}", "rate"_option));
}

std::vector<std::int32_t> columns_found(const Plan& plan, Verdict label) {
  std::vector<std::int32_t> columns;
  for (int column = 0; column < std::ssize(plan.verdicts); ++column) {
    if (plan.verdicts[column] == label) columns.push_back(column);
  }
  return columns;
}

/// Faults would tell against every channel, so they are left out whether or not the run blanks
/// them.
std::vector<Verdict> labels_of(const Plan& plan, const ProcessingOptions& options, int threads,
                               PreprocessOptions processing, const Observer& observer) {
  const io::Recording& recording = plan.recording();
  Blanking faults = faults_to_look_for(plan, options);
  if (processing.blanking) faults.excluded = processing.blanking->excluded;
  processing.blanking = std::move(faults);
  // Offsets and slow waves would pass for noise.
  if (!processing.band && !recording.has_applied(io::Step::filter)) {
    const double rate = recording.sample_rate;
    processing.band = Band{rate, std::clamp(300.0, rate / 500, rate / 10), 0};
  }
  Context<Host> cpu({.threads = threads_for(threads)});
  const auto sites = io::sites_of(recording, processing.columns, io::Unplaced::in_line);
  const auto label = [&](const auto& source) {
    return judge_channels(cpu, source, processing, sites);
  };
  return with_windows(label, plan, processing.columns, cpu, observer);
}

/// For a run that only warns of its channel labels, and so can do without.
std::vector<Verdict> labels_if_possible(const Plan& plan, const ProcessingOptions& options,
                                        int threads, const PreprocessOptions& processing,
                                        const Warner& warn) {
  try {
    if (labelling_memory(plan, processing).bytes <= detail::usable_memory()) {
      return labels_of(plan, options, threads, processing, warn.observer());
    }
    warn(too_little_memory);
  } catch (const OutOfMemory&) {
    warn(too_little_memory);
  } catch (const detail::AllWindowsBlanked& error) {
    warn(fmt::format("the channels are not tested: {}", error.what()));
  }
  return {};
}

template <class T>
void keep_sound(const std::vector<Verdict>& verdicts, std::vector<T>& values) {
  std::vector<T> kept;
  for (std::size_t c = 0; c < values.size(); ++c) {
    if (verdicts[c] != Verdict::dead && verdicts[c] != Verdict::noisy) kept.push_back(values[c]);
  }
  values = std::move(kept);
}

}  // namespace

void detect_bad_columns(Plan& plan, const ProcessingOptions& options, int threads,
                        PreprocessOptions& processing, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  const bool drops = options.drop_bad || options.clean;
  // Once filtered and referenced, channels no longer show what they had in common.
  if (is_too_late(recording, io::Step::reference) ||
      (recording.has_applied(io::Step::reference) && recording.has_applied(io::Step::filter))) {
    if (options.drop_bad) refuse_if_too_late(recording, io::Step::delay, "drop_bad"_option);
    if (drops) warn_of_skipping(recording, io::Step::delay, "the search for bad channels", warn);
    return;
  }
  if (processing.columns.empty()) return;

  if (drops) require_memory({labelling_memory(plan, processing)});
  const std::vector<Verdict> verdicts =
      drops ? labels_of(plan, options, threads, processing, warn.observer())
            : labels_if_possible(plan, options, threads, processing, warn);
  if (verdicts.empty()) return;
  plan.verdicts.assign(recording.columns.size(), Verdict::unjudged);
  for (std::size_t c = 0; c < verdicts.size(); ++c)
    plan.verdicts[processing.columns[c]] = verdicts[c];

  for (const Verdict label : {Verdict::dead, Verdict::noisy}) {
    const std::vector<std::int32_t> columns = columns_found(plan, label);
    if (columns.empty()) continue;
    warn(fmt::format(
        "{} {}, and {}", columns_are(columns), to_string(label),
        drops ? "treated as bad"
              : fmt::format("peaks there are false: pass {}, which leaves such channels out",
                            "clean"_option)));
  }
  if (!drops) return;
  keep_sound(verdicts, processing.columns);
  keep_sound(verdicts, processing.gains);
  keep_sound(verdicts, processing.delays);
}

}  // namespace spikefront::run
