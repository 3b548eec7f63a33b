#include "run/quality/quality.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "run/base/text.hpp"
#include "run/plan/steps.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

/// "2 gaps of 0.25 s in all", and where the first lie.
std::pair<std::string, std::string> in_words(const std::vector<SampleRange>& intervals,
                                             std::string_view noun, double rate) {
  constexpr std::size_t most_named = 3;
  const auto seconds = [&](std::int64_t samples) { return static_cast<double>(samples) / rate; };
  std::vector<std::string> places;
  std::int64_t samples = 0;
  for (const auto [start, stop] : intervals) {
    samples += stop - start;
    if (places.size() == most_named) continue;
    places.push_back(fmt::format("from {:.4f} to {:.4f} s", seconds(start), seconds(stop)));
  }
  if (intervals.size() > most_named) places.emplace_back("and more");
  return {fmt::format("{} of {} in all", counted(std::ssize(intervals), noun),
                      readable_time(seconds(samples))),
          fmt::format("{}", fmt::join(places, ", "))};
}

void warn_of_still_frames(std::vector<SampleRange> gaps, const io::Recording& recording,
                          bool blanks_gaps, const Warner& warn) {
  const bool is_padded = !gaps.empty() && gaps.back().stop == recording.samples;
  const std::int64_t padding = is_padded ? gaps.back().start : 0;
  if (is_padded) gaps.pop_back();
  const std::string remedy =
      blanks_gaps ? fmt::format("Only zeros are blanked: pass {}, or {} if these are saturated",
                                "exclude"_option, "rail"_option)
                  : fmt::format("Pass {}, which blanks gaps of zeros", "clean"_option);
  if (!gaps.empty()) {
    const auto [amount, places] = in_words(gaps, "gap", recording.sample_rate);
    warn(fmt::format(
        "the recording has {}, in which every good channel holds zero or another constant: {}. "
        "Measured noise leaves gaps out, but the filter rings at their edges. {}",
        amount, places, remedy));
  }
  if (!is_padded) return;
  warn(
      fmt::format("the recording ends in padding: from {0:.4f} s on, every good channel holds zero "
                  "or another constant. Measured noise leaves that out, but the filter rings at "
                  "its edge, and rates count it as time: pass {2} {0:.4f}{1}",
                  static_cast<double>(padding) / recording.sample_rate,
                  blanks_gaps ? "" : fmt::format(", or {}", "clean"_option), "stop"_option));
}

}  // namespace

std::vector<SampleRange> Quality::blanked() const {
  std::vector<SampleRange> ranges;
  for (const Fault& fault : faults) {
    if (fault.blanked != 0) ranges.push_back(fault.samples);
  }
  return detail::merged(std::move(ranges));
}

void Quality::append(const Quality& next, std::int64_t cut) {
  knows_saturation = knows_saturation || next.knows_saturation;
  for (const Fault& fault : next.faults) {
    // One that the cut has split in two is mended.
    const bool is_episode = fault.blanked == 0 && fault.causes == Blanked::saturated;
    const std::int64_t reach = fault.samples.start - (is_episode ? episode_slack : 0);
    const auto goes_on = [&](const Fault& earlier) {
      return earlier.causes == fault.causes && earlier.blanked == fault.blanked &&
             earlier.samples.stop >= reach;
    };
    const auto earlier = reach > cut ? faults.end() : std::ranges::find_if(faults, goes_on);
    if (earlier == faults.end()) {
      faults.push_back(fault);
    } else {
      earlier->samples.stop = fault.samples.stop;
    }
  }
}

void Quality::warn_of_faults(const io::Recording& recording, bool blanks_gaps,
                             const Warner& warn) const {
  std::vector<SampleRange> saturated;
  std::vector<SampleRange> gaps;
  for (const auto [range, causes, blanked] : faults) {
    if (blanked == 0) (causes == Blanked::saturated ? saturated : gaps).push_back(range);
  }
  if (!saturated.empty()) {
    const auto [amount, places] = in_words(saturated, "episode", recording.sample_rate);
    warn(fmt::format(
        "the recording saturates in {}: {}. Peaks there are false: pass {}, which blanks them",
        amount, places, "clean"_option));
  }
  warn_of_still_frames(std::move(gaps), recording, blanks_gaps, warn);
}

Quality quality_of(const Plan& plan, const PreprocessOptions& processing) {
  using enum ChannelState;
  const io::Recording& recording = plan.recording();
  Quality quality{.delays_uncorrected =
                      processing.delays.empty() && may_have_delays(recording, processing.columns)};
  for (int column = 0; column < recording.column_count(); ++column) {
    const ChannelState found =
        column < std::ssize(plan.verdicts) ? plan.verdicts[column] : unjudged;
    quality.judged = quality.judged || found != unjudged;
    quality.states.push_back(recording.columns[column].kind != io::Kind::neural       ? unjudged
                             : std::ranges::binary_search(plan.flat_columns, column)  ? flat
                             : found == dead || found == noisy                        ? found
                             : std::ranges::binary_search(processing.columns, column) ? good
                                                                                      : bad);
  }
  return quality;
}

}  // namespace spikefront::run
