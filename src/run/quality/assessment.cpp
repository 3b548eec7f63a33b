#include "run/quality/assessment.hpp"

#include <algorithm>

#include "run/plan/delays.hpp"
#include "run/report/checks.hpp"

namespace spikefront::run {
namespace {

std::vector<Quality::Verdict> verdicts_of(const Plan& plan,
                                          const std::vector<std::int32_t>& columns) {
  using enum Quality::Verdict;
  const auto verdict_on = [&](int column) {
    if (plan.recording().columns[column].kind != io::Kind::neural) return none;
    if (std::ranges::binary_search(plan.flat_columns, column)) return flat;
    const Verdict found =
        column < std::ssize(plan.verdicts) ? plan.verdicts[column] : Verdict::unjudged;
    if (found == Verdict::dead) return dead;
    if (found == Verdict::noisy) return noisy;
    return std::ranges::binary_search(columns, column) ? good : bad;
  };
  std::vector<Quality::Verdict> verdicts(plan.recording().columns.size());
  for (int column = 0; column < std::ssize(verdicts); ++column)
    verdicts[column] = verdict_on(column);
  return verdicts;
}

void add_stretches(Quality& quality, const std::vector<Blanked>& stretches, bool blanked) {
  using enum Quality::Cause;
  for (const auto& [range, causes] : stretches) {
    const Quality::Cause cause = (causes & Blanked::excluded) != 0 ? excluded
                                 : (causes & Blanked::gap) != 0    ? gap
                                                                   : saturated;
    quality.stretches.push_back({range, cause, blanked});
  }
}

}  // namespace

std::vector<std::string> verdict_words(const Plan& plan, const std::vector<std::int32_t>& columns) {
  std::vector<std::string> result;
  for (const Quality::Verdict verdict : verdicts_of(plan, columns)) {
    result.emplace_back(verdict == Quality::Verdict::none ? "" : to_string(verdict));
  }
  return result;
}

std::vector<Quality::Verdict> verdicts_named(const std::vector<std::string>& words) {
  std::vector<Quality::Verdict> verdicts;
  for (const std::string& word : words) {
    const auto* faulty = std::ranges::find_if(
        faulty_verdicts, [&](auto verdict) { return to_string(verdict) == word; });
    verdicts.push_back(faulty != faulty_verdicts.end() ? *faulty
                       : word.empty()                  ? Quality::Verdict::none
                                                       : Quality::Verdict::good);
  }
  return verdicts;
}

Quality quality_of(const Plan& plan, const PreprocessOptions& processing,
                   const PassFaults& faults) {
  const bool judged =
      std::ranges::any_of(plan.verdicts, [](Verdict found) { return found != Verdict::unjudged; });
  return with_faults({.verdicts = verdicts_of(plan, processing.columns),
                      .judged = judged,
                      .delays_uncorrected = processing.delays.empty() &&
                                            may_have_delays(plan.recording(), processing.columns)},
                     faults);
}

Quality with_faults(Quality quality, const PassFaults& faults) {
  quality.searched_for_stretches = faults.knows_saturation;
  add_stretches(quality, faults.blanked, true);
  add_stretches(quality, faults.unblanked, false);
  return quality;
}

}  // namespace spikefront::run
