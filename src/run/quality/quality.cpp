#include "run/quality/quality.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "run/base/text.hpp"
#include "run/plan/steps.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

SubtractedHum summary_of(const Hum& hum, const std::vector<std::int32_t>& columns,
                         int column_count) {
  constexpr int most_points = 256;
  detail::require(hum.channels() == std::ssize(columns) && hum.points() > 0,
                  "the plan's hum is for {} channels, but it has {}", hum.channels(),
                  columns.size());
  const auto cycle = time_major<Host>(hum.cycle.data(), hum.channels(), hum.points());
  std::vector<double> powers(columns.size());
  for (int point = 0; point < hum.points(); ++point) {
    for (int c = 0; c < hum.channels(); ++c) powers[c] += double{cycle(c, point)} * cycle(c, point);
  }
  SubtractedHum summary{std::vector<double>(column_count)};
  for (int c = 0; c < hum.channels(); ++c)
    summary.sizes.at(columns[c]) = std::sqrt(powers[c] / hum.points());
  const auto largest = static_cast<int>(std::ranges::max_element(powers) - powers.begin());
  for (int i = 0; i < most_points; ++i)
    summary.cycle.push_back(cycle(largest, i * hum.points() / most_points));
  return summary;
}

}  // namespace

std::vector<SampleRange> Quality::blanked() const {
  std::vector<SampleRange> ranges;
  for (const Fault& fault : faults) {
    if (fault.blanked != 0) ranges.push_back(fault.samples);
  }
  return detail::merged(std::move(ranges));
}

bool Quality::is_blanked(std::int64_t sample) const {
  const auto next =
      std::ranges::upper_bound(faults, sample, {}, [](const Fault& f) { return f.samples.stop; });
  return next != faults.end() && next->samples.contains(sample);
}

void Quality::add_blanked(const std::vector<Blanked>& intervals, SampleRange range) {
  for (const auto& [samples, all_causes] : intervals) {
    // What is blanked anyway is no artefact besides.
    const int causes =
        all_causes == Blanked::artefact ? all_causes : all_causes & ~Blanked::artefact;
    const std::int64_t known = faults.empty() ? range.start : faults.back().samples.stop;
    const SampleRange fresh = samples.within({known, range.stop});
    if (fresh.empty()) continue;
    if (faults.empty() || fresh.start > known || causes != faults.back().causes)
      faults.push_back({fresh, causes});
    faults.back().samples.stop = fresh.stop;
  }
}

void Quality::append(const Quality& next, std::int64_t cut) {
  knows_saturation = knows_saturation || next.knows_saturation;
  for (const Fault& fault : next.faults) {
    // One that the cut has split in two is mended.
    const auto goes_on = [&](const Fault& earlier) {
      return earlier.causes == fault.causes && earlier.blanked == fault.blanked &&
             earlier.samples.stop == cut;
    };
    const auto earlier =
        fault.samples.start > cut ? faults.end() : std::ranges::find_if(faults, goes_on);
    if (earlier == faults.end()) {
      faults.push_back(fault);
    } else {
      earlier->samples.stop = fault.samples.stop;
    }
  }
}

std::string Quality::blanked_in_words(SampleRange range, double sample_rate) const {
  std::array<double, Fault::names.size()> samples{};
  for (const Fault& fault : faults) {
    if (fault.blanked != 0)
      samples[static_cast<int>(fault.cause())] += static_cast<double>(fault.samples.size());
  }
  std::vector<std::string> parts;
  double share = 0;
  for (std::size_t cause = 0; cause < samples.size(); ++cause) {
    if (samples[cause] == 0) continue;
    parts.push_back(
        fmt::format("{} of {}", brief_time(samples[cause] / sample_rate), Fault::names[cause]));
    share += samples[cause] / static_cast<double>(range.size());
  }
  if (parts.empty()) return "";
  return fmt::format("Blanked {} of the time: {}.", percentage(share), listed(parts));
}

Quality quality_of(const Plan& plan, const PreprocessOptions& processing) {
  using enum ChannelState;
  const io::Recording& recording = plan.recording();
  const std::optional<Blanking>& blanking = processing.blanking;
  Quality quality{.delays_uncorrected =
                      processing.delays.empty() && may_have_delays(recording, processing.columns),
                  .knows_saturation = recording.has_applied(io::Step::blank) ||
                                      (blanking && (blanking->rail > 0 || blanking->still != 0)),
                  .hum_frequency = processing.hum ? processing.hum->frequency : plan.hum_frequency};
  if (processing.hum)
    quality.hum = summary_of(*processing.hum, processing.columns, recording.column_count());
  for (int column = 0; column < recording.column_count(); ++column) {
    const ChannelState found =
        column < std::ssize(plan.verdicts) ? plan.verdicts[column] : unjudged;
    quality.judged = quality.judged || found != unjudged;
    quality.states.push_back(recording.columns[column].kind != io::Kind::neural       ? unjudged
                             : std::ranges::binary_search(plan.flat_columns, column)  ? flat
                             : is_faulty(found)                                       ? found
                             : std::ranges::binary_search(processing.columns, column) ? good
                                                                                      : bad);
  }
  return quality;
}

}  // namespace spikefront::run
