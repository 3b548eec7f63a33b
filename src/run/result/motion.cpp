#include "run/result/motion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "run/base/files.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::run {
namespace {

constexpr double widest_gap = 50;  // µm
constexpr double least_length = 75;

/// The longest stretch of one shank with no wider gap between its rows of sites.
double longest_dense_stretch(const std::vector<Site>& sites) {
  std::set<std::pair<int, double>> rows;
  for (const Site& site : sites) {
    if (site.good && site.shank >= 0) rows.emplace(site.shank, site.y);
  }
  double longest = 0;
  double bottom = 0;
  std::pair previous{-1, 0.0};
  for (const auto& [shank, y] : rows) {
    if (shank != previous.first || y - previous.second > widest_gap) bottom = y;
    longest = std::max(longest, y - bottom);
    previous = {shank, y};
  }
  return longest;
}

/// Depths that cling to the sites match best at no shift, and would pass for tissue at rest.
std::string reason_for_none(const std::vector<Site>& sites, Locate method) {
  if (method == Locate::centre) {
    return "centres cling to the sites, and would understate it: use --locate point";
  }
  const double length = longest_dense_stretch(sites);
  if (length >= least_length) return {};
  return fmt::format(
      "it takes {} um of a shank with sites at most {} um apart in y, but the longest such stretch "
      "has {:g} um",
      least_length, widest_gap, length);
}

}  // namespace

MotionTracker::MotionTracker(std::vector<Site> sites, Locate method, SampleRange range,
                             double sample_rate)
    : sites_(std::move(sites)),
      sample_rate_(sample_rate),
      why_none_(reason_for_none(sites_, method)),
      estimator_(static_cast<double>(range.start) / sample_rate,
                 static_cast<double>(range.stop) / sample_rate) {}

void MotionTracker::add(std::int64_t sample, int channel, float amplitude, float depth) {
  if (!why_none_.empty()) return;
  estimator_.add(static_cast<double>(sample) / sample_rate_, depth, amplitude,
                 sites_.at(channel).shank);
}

Drift MotionTracker::estimate(Context<Host>& context) const {
  return why_none_.empty() ? estimator_.estimate(context) : Drift{.why_none = why_none_};
}

void write_motion(const ResultFolder& folder, const Drift& drift) {
  const auto& [info, depths, times, displacement] = motion_files;
  write_text(folder / info, R"({
  "object": "Motion",
  "num_segments": 1,
  "direction": "y",
  "interpolation_method": "linear"
}
)");
  io::write_npy(folder / depths, drift.depths);
  io::write_npy(folder / times, drift.times);
  io::write_npy(folder / displacement, drift.displacement,
                {std::ssize(drift.times), std::ssize(drift.depths)});
}

}  // namespace spikefront::run
