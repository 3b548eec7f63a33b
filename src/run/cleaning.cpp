#include "run/cleaning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "io/multiplexer.hpp"
#include "run/planning.hpp"
#include "run/processing.hpp"
#include "run/session.hpp"
#include "run/sites.hpp"
#include "run/steps.hpp"
#include "run/text.hpp"
#include "run/units.hpp"
#include "run/window_source.hpp"
#include "spikefront/io/stretches.hpp"
#include "stream/noise_windows.hpp"

namespace spikefront::run {
namespace {

using io::Step;

constexpr double margin_ms = 3;

double rail_of(const io::Recording& recording) {
  if (recording.rail) return *recording.rail;
  if (recording.dtype == io::Dtype::int32) return INT32_MAX;
  return io::size_of(recording.dtype) == 2 ? INT16_MAX : 0;
}

/// None unless all are known.
std::vector<double> known_delays(const io::Recording& recording,
                                 const std::vector<std::int32_t>& columns) {
  std::vector<double> delays;
  for (const std::int32_t column : columns) {
    const std::optional<double> delay = recording.columns[column].delay;
    if (!delay) return {};
    delays.push_back(*delay);
  }
  return delays;
}

bool are_zero(const std::vector<double>& delays) {
  return std::ranges::all_of(delays, [](double delay) { return delay == 0; });
}

std::vector<double> delays_of_probe(PhaseShift probe, const io::Recording& recording,
                                    const std::vector<std::int32_t>& columns) {
  const auto& multiplexer =
      probe == PhaseShift::np1 ? io::internal::np1_multiplexer : io::internal::np2_multiplexer;
  std::vector<double> delays;
  delays.reserve(columns.size());
  for (const std::int32_t column : columns) delays.push_back(multiplexer.delay(column));
  const std::vector<double> known = known_delays(recording, columns);
  const auto agree = [](double a, double b) { return std::abs(a - b) < 1e-6; };
  if (known.empty() || std::ranges::equal(known, delays, agree)) return delays;
  require(!are_zero(known),
          "the recording is phase-shifted already, and --phase-shift would shift it twice");
  require(
      false,
      "the recording's metadata gives other delays than that probe has: pass --phase-shift auto");
  return {};
}

void say_delays_are_unknown(const io::Recording& recording, bool named, const Warner& warn) {
  if (recording.neuropixels) {
    warn(
        "the probe's delays are unknown, so there is no phase shift. If the file has not been "
        "shifted yet, pass --phase-shift np1 or np2");
    return;
  }
  constexpr std::string_view no_delays =
      "the recording states no delays, so there is no phase shift. For a Neuropixels probe, pass "
      "--phase-shift np1 or np2";
  const Observer& observer = warn.observer();
  if (named) {
    warn(no_delays);
  } else if (observer.note && recording.format == io::Format::raw &&
             recording.column_count() >= 128) {
    observer.note(reworded(no_delays, observer));
  }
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
  if (!processing.band && !recording.has_applied(Step::filter)) {
    const double rate = recording.sample_rate;
    processing.band = Band{rate, std::clamp(300.0, rate / 500, rate / 10), 0};
  }
  require_memory({window_memory(recording, processing, "judging the channels", "check --rate")});
  Context<Host> cpu({.threads = threads_for(threads)});
  return with_frame_type(recording, [&]<class In>(In) {
    const WindowSource<In> windows(plan, processing.columns, cpu, observer);
    return judge_channels(cpu, windows.source(), processing,
                          sites_of(recording, processing.columns, Unplaced::in_line));
  });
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

Blanking faults_to_look_for(const Plan& plan, const ProcessingOptions& options) {
  const io::Recording& recording = plan.recording();
  const std::int64_t margin = ms_to_samples(margin_ms, recording.sample_rate);
  return {
      .rail = is_too_late(recording, Step::blank) ? 0 : options.rail.value_or(rail_of(recording)),
      .margin = static_cast<int>(std::min<std::int64_t>(margin, 1 << 16)),
      .columns = good_columns(recording),
      .offsets = plan.offsets};
}

std::optional<Blanking> resolve_blanking(const Plan& plan, const ProcessingOptions& options,
                                         const Warner& warn) {
  const io::Recording& recording = plan.recording();
  require_positive("--rail", options.rail.value_or(1));
  if (options.blank) refuse_if_too_late(recording, Step::blank, "--blank");
  if (options.rail) refuse_if_too_late(recording, Step::blank, "--rail");
  if (!options.exclude.empty()) refuse_if_too_late(recording, Step::blank, "--exclude");

  const bool was_blanked = recording.has_applied(Step::blank);
  bool wanted = options.blank || options.clean;
  if (wanted && is_too_late(recording, Step::blank)) {
    if (!was_blanked) warn_of_skipping(recording, Step::blank, "blanking", warn);
    wanted = false;
  }
  if (!wanted && !was_blanked && options.exclude.empty()) return std::nullopt;

  Blanking blanking = faults_to_look_for(plan, options);
  if (wanted && blanking.rail == 0) {
    warn(
        "the recording does not say where it saturates, so saturation is not blanked: pass --rail");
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

bool may_have_delays(const io::Recording& recording, const std::vector<std::int32_t>& columns) {
  if (recording.has_applied(Step::delay)) return false;
  const std::vector<double> delays = known_delays(recording, columns);
  return delays.empty() ? recording.neuropixels : !are_zero(delays);
}

std::vector<double> resolve_delays(const io::Recording& recording, const ProcessingOptions& options,
                                   const std::vector<std::int32_t>& columns, const Warner& warn) {
  const bool named = options.phase_shift.has_value();
  const bool is_uncorrected =
      !recording.has_applied(Step::delay) && !are_zero(known_delays(recording, columns));
  const bool is_late = is_too_late(recording, Step::delay) || !recording.referenced_by.empty();
  if (!named && !options.clean && is_uncorrected && !is_late) {
    warn(
        "the probe samples its channels in turn, so fast common noise survives the reference and "
        "makes false peaks: pass --clean, which corrects that");
  }
  const PhaseShift choice =
      options.phase_shift.value_or(options.clean ? PhaseShift::automatic : PhaseShift::none);
  if (choice == PhaseShift::none || columns.empty()) return {};

  std::vector<double> delays = choice == PhaseShift::automatic
                                   ? known_delays(recording, columns)
                                   : delays_of_probe(choice, recording, columns);
  if (!delays.empty() && are_zero(delays)) return {};
  if (recording.has_applied(Step::delay)) {
    require(choice == PhaseShift::automatic,
            "the recording is phase-shifted already, and --phase-shift would shift it twice");
    return {};
  }
  if (named) refuse_if_too_late(recording, Step::delay, "--phase-shift");
  require(!named || !is_late,
          "--phase-shift comes too late, because {} has referenced the recording already: give the "
          "original",
          recording.referenced_by);
  if (!is_late) {
    if (delays.empty()) say_delays_are_unknown(recording, named, warn);
    return delays;
  }
  if (!recording.referenced_by.empty()) {
    warn(
        fmt::format("the phase shift is skipped, because {} has referenced the recording already: "
                    "start from the original",
                    recording.referenced_by));
  } else {
    warn_of_skipping(recording, Step::delay, "the phase shift", warn);
  }
  return {};
}

void judge_columns(Plan& plan, const ProcessingOptions& options, int threads,
                   PreprocessOptions& processing, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  const bool drops = options.drop_bad || options.clean;
  // Channels are judged where the delay is: before the reference mixes them.
  if (options.drop_bad) refuse_if_too_late(recording, Step::delay, "--drop-bad");
  if (is_too_late(recording, Step::delay)) {
    if (drops) warn_of_skipping(recording, Step::delay, "the search for bad channels", warn);
    return;
  }
  if (processing.columns.empty()) return;

  std::vector<Verdict> verdicts;
  try {
    verdicts = verdicts_on(plan, options, threads, processing, warn.observer());
  } catch (const detail::AllWindowsBlanked& error) {
    if (drops) throw;
    return warn(fmt::format("the channels are not judged: {}", error.what()));
  } catch (const OutOfMemory&) {
    if (drops) throw;
    return warn("the channels are not judged, because there is too little memory for that");
  }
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
