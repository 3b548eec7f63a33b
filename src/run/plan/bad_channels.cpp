#include "run/plan/bad_channels.hpp"

#include <fmt/format.h>

#include <utility>

#include "estimate/noise_windows.hpp"
#include "run/base/sites.hpp"
#include "run/base/text.hpp"
#include "run/plan/blanking.hpp"
#include "run/plan/steps.hpp"
#include "run/source/window_source.hpp"

namespace spikefront::run {
namespace {

constexpr std::string_view too_little_memory =
    "the channels are not judged, because there is too little memory for that";

MemoryNeed judging_memory(const Plan& plan, const PreprocessOptions& processing) {
  return window_memory(plan.recording(), processing, "judging the channels", "check --rate");
}

std::vector<std::int32_t> columns_found(const Plan& plan, Verdict verdict) {
  std::vector<std::int32_t> columns;
  for (int column = 0; column < std::ssize(plan.verdicts); ++column) {
    if (plan.verdicts[column] == verdict) columns.push_back(column);
  }
  return columns;
}

/// Faults would tell against every channel, so they are left out whether or not the run blanks
/// them.
std::vector<Verdict> verdicts_on(const Plan& plan, const ProcessingOptions& options, int threads,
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
  return with_frame_type(recording, [&]<class In>(In) {
    const WindowSource<In> windows(plan, processing.columns, cpu, observer);
    return judge_channels(cpu, windows.source(), processing,
                          sites_of(recording, processing.columns, Unplaced::in_line));
  });
}

/// For a run that only warns of its verdicts, and so can do without.
std::vector<Verdict> verdicts_if_possible(const Plan& plan, const ProcessingOptions& options,
                                          int threads, const PreprocessOptions& processing,
                                          const Warner& warn) {
  try {
    if (fits_in_memory(judging_memory(plan, processing))) {
      return verdicts_on(plan, options, threads, processing, warn.observer());
    }
    warn(too_little_memory);
  } catch (const OutOfMemory&) {
    warn(too_little_memory);
  } catch (const detail::AllWindowsBlanked& error) {
    warn(fmt::format("the channels are not judged: {}", error.what()));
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

void judge_columns(Plan& plan, const ProcessingOptions& options, int threads,
                   PreprocessOptions& processing, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  const bool drops = options.drop_bad || options.clean;
  // Channels are judged where the delay is: before the reference mixes them.
  if (options.drop_bad) refuse_if_too_late(recording, io::Step::delay, "--drop-bad");
  if (is_too_late(recording, io::Step::delay)) {
    if (drops) warn_of_skipping(recording, io::Step::delay, "the search for bad channels", warn);
    return;
  }
  if (processing.columns.empty()) return;

  if (drops) require_memory({judging_memory(plan, processing)});
  const std::vector<Verdict> verdicts =
      drops ? verdicts_on(plan, options, threads, processing, warn.observer())
            : verdicts_if_possible(plan, options, threads, processing, warn);
  if (verdicts.empty()) return;
  plan.verdicts.assign(recording.columns.size(), Verdict::unjudged);
  for (std::size_t c = 0; c < verdicts.size(); ++c)
    plan.verdicts[processing.columns[c]] = verdicts[c];

  for (const auto& [verdict, word] :
       {std::pair(Verdict::dead, "dead"), {Verdict::noisy, "noisy"}}) {
    const std::vector<std::int32_t> columns = columns_found(plan, verdict);
    if (columns.empty()) continue;
    warn(fmt::format("{} {}, and {}", columns_are(columns), word,
                     drops
                         ? "treated as bad"
                         : "peaks there are false: pass --clean, which leaves such channels out"));
  }
  if (!drops) return;
  keep_sound(verdicts, processing.columns);
  keep_sound(verdicts, processing.gains);
  keep_sound(verdicts, processing.delays);
}

}  // namespace spikefront::run
