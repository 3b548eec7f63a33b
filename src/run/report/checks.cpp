#include "run/report/checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "run/base/text.hpp"
#include "run/report/figures.hpp"
#include "run/report/svg.hpp"

namespace spikefront::run {
namespace {

using Cause = Fault::Cause;

constexpr double poor_share_of_channels = 0.25;
constexpr double poor_share_of_time = 0.1;
constexpr double high_noise_microvolts = 30;
constexpr double large_change_in_noise = 2;
/// On each channel. Noise alone passes the usual threshold about a fifth as often.
constexpr double low_rate_hertz = 0.05;
constexpr double large_drift_micrometres = 15;

/// "a, b and c"
std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

Check check_channels(const Report& report) {
  const std::vector<ChannelState>& labels = report.quality.states;
  const auto count = [&](ChannelState label) { return std::ranges::count(labels, label); };
  const auto describe = [&](std::initializer_list<ChannelState> wanted) {
    std::vector<std::string> parts;
    for (const ChannelState label : wanted) {
      if (count(label) == 0) continue;
      parts.push_back(fmt::format("{} {}", with_commas(count(label)), to_string(label)));
    }
    return parts;
  };
  const std::int64_t neural = std::ssize(labels) - count(ChannelState::unjudged);
  const std::int64_t judged = count(ChannelState::dead) + count(ChannelState::noisy);
  const std::int64_t failed = judged + count(ChannelState::flat);
  const auto kinds =
      describe({ChannelState::dead, ChannelState::noisy, ChannelState::flat, ChannelState::bad});
  Check check{"Good channels", Grade::good,
              fmt::format("{} of {}", with_commas(count(ChannelState::good)), with_commas(neural)),
              kinds.empty() ? "none dead or noisy" : fmt::to_string(fmt::join(kinds, ", "))};
  const auto channels = [](std::int64_t number) { return number == 1 ? " channel" : " channels"; };
  if (count(ChannelState::good) == 0 ||
      static_cast<double>(failed) >
          poor_share_of_channels * static_cast<double>(failed + count(ChannelState::good))) {
    check.grade = Grade::poor;
    check.finding = fmt::format(
        "{} of its {} can be used",
        count(ChannelState::good) == 0 ? "none" : "only " + with_commas(count(ChannelState::good)),
        counted(neural, "channel"));
  } else if (std::ssize(report.templates.columns) > count(ChannelState::good)) {
    check.grade = Grade::uncleaned;
    check.finding = listed(describe({ChannelState::dead, ChannelState::noisy})) + channels(judged);
  } else if (failed > 0) {
    check.grade = Grade::cleaned;
    check.finding =
        "left out " +
        listed(describe({ChannelState::dead, ChannelState::noisy, ChannelState::flat})) +
        channels(failed);
  } else if (!report.quality.judged) {
    check.grade = Grade::unknown;
    check.remark = (kinds.empty() ? "" : check.remark + "; ") + "not tested";
    check.finding = "dead or noisy channels";
  }
  return check;
}

/// The seconds that the chosen intervals cover, counting once what overlaps.
template <class Chosen>
double seconds_in(const Report& report, const std::vector<Fault>& intervals, Chosen is_chosen) {
  std::int64_t covered = 0;
  std::int64_t reached = INT64_MIN;
  for (const Fault& interval : intervals) {
    if (!is_chosen(interval)) continue;
    covered += SampleRange{std::max(interval.samples.start, reached), interval.samples.stop}.size();
    reached = std::max(reached, interval.samples.stop);
  }
  return static_cast<double>(covered) / report.recording.sample_rate;
}

Check check_intervals(const Report& report) {
  const std::vector<Fault> intervals = intervals_shown(report);
  const double lost =
      seconds_in(report, intervals, [](auto s) { return s.cause() != Cause::excluded; });
  const double blanked = seconds_in(report, intervals, [](auto s) { return s.blanked; });
  const double left = seconds_in(report, intervals, [](auto s) { return !s.blanked; });
  std::vector<std::string> left_in;
  for (const auto& [cause, name] :
       {std::pair(Cause::saturated, "saturation"), {Cause::gap, "gaps"}}) {
    const auto is_left = [wanted = cause](auto s) { return s.cause() == wanted && !s.blanked; };
    if (std::ranges::any_of(intervals, is_left)) left_in.emplace_back(name);
  }

  Check check{"Saturation and gaps", Grade::good, lost > 0 ? brief_time(lost) : "none",
              left > 0      ? brief_time(left) + " not blanked"
              : blanked > 0 ? brief_time(blanked) + " blanked in all"
                            : "nothing blanked"};
  if (const double share = lost / seconds_shown(report); share > poor_share_of_time) {
    check.grade = Grade::poor;
    check.finding = fmt::format("{:.0f}% of it is saturated or missing", 100 * share);
  } else if (left > 0) {
    check.grade = Grade::uncleaned;
    check.finding = fmt::format("{} of {}", brief_time(left), listed(left_in));
  } else if (!report.recording.gaps.empty()) {
    check.grade = Grade::caution;
    check.remark = "the sample numbers jump";
    check.value = counted(std::ssize(report.recording.gaps), "jump");
    check.finding = "samples were lost as it was acquired";
  } else if (blanked > 0) {
    check.grade = Grade::cleaned;
    check.finding = "blanked " + brief_time(blanked);
  } else if (!report.quality.knows_saturation) {
    check = {check.name, Grade::unknown, "unknown", "not looked for", "saturation or gaps"};
  }
  return check;
}

Check check_delays(const Report& report) {
  constexpr std::string_view name = "Sampling delays";
  const io::Recording& recording = report.recording;
  const auto delay_of = [&](int column) { return recording.columns[column].delay; };
  const auto& columns = report.templates.columns;
  if (!report.quality.delays_uncorrected) {
    if (std::ranges::any_of(columns,
                            [&](int column) { return delay_of(column).value_or(0) != 0; })) {
      return {name, Grade::cleaned, "corrected", "by a phase shift",
              "corrected the sampling delays"};
    }
    if (recording.neuropixels) return {name, Grade::good, "corrected", "by a phase shift"};
    return {name, Grade::unknown, "none known", "in the metadata"};
  }
  const bool is_late = recording.has_applied(io::Step::reference);
  const bool is_known =
      std::ranges::all_of(columns, [&](int c) { return delay_of(c).has_value(); });
  return {name, Grade::caution, is_known ? "uncorrected" : "unknown",
          is_late    ? "it is already referenced"
          : is_known ? "<code>--clean</code> corrects them"
                     : "see <code>--phase-shift</code>",
          is_known ? "its sampling delays are not corrected" : "its sampling delays are unknown"};
}

Check check_noise(const Report& report) {
  std::vector<double> noise;
  std::ranges::copy_if(report.noise, std::back_inserter(noise),
                       [](float level) { return std::isfinite(level); });
  if (noise.empty()) return {"Median noise", Grade::unknown, "none", "no channel is used"};
  const double median = quantile(noise, 0.5);
  Check check{
      "Median noise", Grade::good, rounded(median) + " " + amplitude_unit(report),
      fmt::format("from {} to {}", rounded(quantile(noise, 0)), rounded(quantile(noise, 1)))};
  std::vector<double> course;
  course.reserve(report.excerpts.levels.size());
  for (const Excerpts::Level& level : report.excerpts.levels) {
    // Saturation and gaps have findings of their own.
    const SampleRange measured{level.sample - Excerpts::longest_level / 2,
                               level.sample + Excerpts::longest_level / 2};
    const auto overlaps = [&](const Fault& interval) {
      return !interval.samples.within(measured).empty();
    };
    if (std::ranges::none_of(report.quality.faults, overlaps)) course.push_back(level.median);
  }
  const double quiet = quantile(course, 0.1);
  const double loud = quantile(course, 0.9);
  if (report.unit == "uV" && median > high_noise_microvolts) {
    check.grade = Grade::caution;
    check.finding = "its noise is high, at " + check.value;
  } else if (quiet > 0 && loud > large_change_in_noise * quiet) {
    check.grade = Grade::caution;
    check.finding = fmt::format("its noise changes {:.1f}-fold over time", loud / quiet);
  }
  return check;
}

Check check_spikes(const Report& report) {
  const std::int64_t spikes = report.activity.total();
  if (spikes == 0)
    return {"Spikes", Grade::poor, "0", "in the whole range", "no spikes were found"};
  const auto active =
      std::ranges::count_if(report.templates.state.counts, [](auto n) { return n > 0; });
  const bool is_sorted = !report.templates.are_channels;
  const double rate = static_cast<double>(spikes) / seconds_shown(report);
  // A sorting may hold just a few chosen units.
  const bool is_quiet =
      !is_sorted && rate < low_rate_hertz * static_cast<double>(report.templates.columns.size());
  return {"Spikes", is_quiet ? Grade::caution : Grade::good, with_commas(spikes),
          fmt::format("{}/s, {} {}", rounded(rate), is_sorted ? "of" : "on",
                      counted(active, is_sorted ? "unit" : "channel")),
          "it has hardly more spikes than noise alone would give"};
}

Check check_drift(const Report& report) {
  const Drift& drift = report.drift;
  if (drift.empty()) return {"Drift", Grade::unknown, "unknown", "no estimate"};
  std::vector<double> extents;
  for (std::size_t window = 0; window < drift.depths.size(); ++window) {
    double low = drift(0, window);
    double high = low;
    for (std::size_t bin = 1; bin < drift.times.size(); ++bin) {
      low = std::min(low, drift(bin, window));
      high = std::max(high, drift(bin, window));
    }
    extents.push_back(high - low);
  }
  const double extent = std::round(quantile(extents, 0.5));
  const double largest = std::round(quantile(extents, 1));
  return {"Drift", extent >= large_drift_micrometres ? Grade::caution : Grade::good,
          fmt::format("{:.0f} µm", extent),
          largest > 1.25 * extent + 1 ? fmt::format("{:.0f} µm at one depth", largest)
                                      : "between its extremes",
          fmt::format("it drifts by {:.0f} µm", extent)};
}

}  // namespace

std::vector<Check> check_recording(const Report& report) {
  return {check_channels(report), check_intervals(report), check_delays(report),
          check_noise(report),    check_spikes(report),    check_drift(report)};
}

Answer answer_from(const std::vector<Check>& checks) {
  const auto findings = [&](Grade grade) {
    std::vector<std::string> found;
    for (const Check& check : checks) {
      if (check.grade == grade && !check.finding.empty()) found.push_back(check.finding);
    }
    return found;
  };
  const auto text = [&](Grade grade, std::string_view before, std::string_view after) {
    const auto found = findings(grade);
    return found.empty() ? "" : fmt::format("{}{}{}", before, listed(found), after);
  };
  const Grade worst = std::ranges::max(checks, {}, &Check::grade).grade;
  const std::string done = text(Grade::cleaned, "This run ", ". ") +
                           text(Grade::unknown, "It was not checked for ", ". ");
  const std::string remedy =
      text(Grade::uncleaned, "", "").empty()
          ? ""
          : "Run it again with <code>--clean</code> to remove the faults that are in this result. ";
  if (worst >= Grade::uncleaned) {
    return {worst,
            worst == Grade::poor
                ? text(Grade::poor, "Poor recording: ", ".")
                : fmt::format("Needs cleaning: {}.", fmt::join(findings(worst), "; ")),
            remedy + text(Grade::caution, "Besides, ", ". ") + done};
  }
  const std::string_view label = !findings(Grade::unknown).empty() ? "No fault found"
                                 : !findings(Grade::cleaned).empty()
                                     ? "Good recording after cleaning"
                                     : "Good recording";
  return {worst, fmt::format("{}{}.", label, text(Grade::caution, ", but ", "")),
          done.empty() ? "No dead or noisy channel was found, and no saturation." : done};
}

std::vector<int> columns_with(const std::vector<ChannelState>& labels, ChannelState wanted) {
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(labels); ++column) {
    if (labels[column] == wanted) columns.push_back(column);
  }
  return columns;
}

std::vector<Fault> intervals_shown(const Report& report) {
  std::vector<Fault> shown;
  for (Fault interval : report.quality.faults) {
    interval.samples = interval.samples.within(report.activity.range());
    if (!interval.samples.empty()) shown.push_back(interval);
  }
  std::ranges::sort(shown, {}, [](const Fault& s) {
    return std::tuple(s.samples.start, s.samples.stop, s.cause(), s.blanked);
  });
  return shown;
}

}  // namespace spikefront::run
