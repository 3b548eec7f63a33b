#include "run/result/peak_files.hpp"

#include <cmath>
#include <cstring>
#include <set>
#include <utility>

namespace spikefront::run {
namespace {

constexpr double widest_gap = 50;  // µm
constexpr double least_length = 75;

/// The longest part of one shank with no wider gap between its rows of sites.
double longest_dense_length(const std::vector<Site>& sites) {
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
std::string reason_for_none(const std::vector<Site>& sites, std::optional<Locate> method) {
  if (!method) return "the spikes were not located";
  if (method == Locate::centre) {
    return fmt::format("centres cling to the sites, and would understate it: use {} point",
                       "locate"_option);
  }
  const double length = longest_dense_length(sites);
  if (length >= least_length) return {};
  return fmt::format(
      "it takes {} um of a shank with sites at most {} um apart in y, but the longest such "
      "length is {:g} um",
      least_length, widest_gap, length);
}

double read_clock(const std::vector<double>& clock, double seconds) {
  const auto last = static_cast<double>(clock.size() - 1);
  if (seconds >= last) return clock.back() + (seconds - last);
  const auto before = static_cast<std::size_t>(seconds);
  return std::lerp(clock[before], clock[before + 1], seconds - std::floor(seconds));
}

/// As SpikeInterface's `Motion.load` reads it.
void write_motion(const ResultFolder& folder, const Drift& drift,
                  const std::vector<double>& clock) {
  RunRecord info{{"object", "Motion"},
                 {"num_segments", 1},
                 {"direction", "y"},
                 {"interpolation_method", "linear"}};
  std::vector<double> times = drift.times;
  if (!clock.empty()) {
    info.update({{"time_of_sample_0_s", clock.front()}, {"bins_from_sample_0_s", times}});
    for (double& time : times) time = read_clock(clock, time);
  }
  write_json(folder / "motion/spikeinterface_info.json", info, 2);
  folder.write("motion/spatial_bins_um.npy", drift.depths);
  folder.write("motion/temporal_bins_s_seg0.npy", times);
  folder.write("motion/displacement_seg0.npy", drift.displacement,
               {{"depths", std::ssize(drift.depths)}});
}

}  // namespace

PeakFiles::PeakFiles(ResultFolder& folder, const io::Recording& recording, SampleRange range,
                     std::vector<std::int32_t> columns, const Lengths& lengths,
                     std::optional<Locate> locate)
    : folder_(folder),
      columns_(std::move(columns)),
      sites_(columns_.empty() ? std::vector<Site>{}
                              : sites_of(recording, columns_, io::Unplaced::alone)),
      sample_rate_(recording.sample_rate),
      peaks_(folder, "peaks"),
      why_no_drift_(reason_for_none(sites_, locate)),
      drift_(static_cast<double>(range.start) / sample_rate_,
             static_cast<double>(range.stop) / sample_rate_),
      activity_(recording, range) {
  for (const ResultFile& file : result_files) {
    if (file.is_per_peak() && folder.wants(file.name))
      per_peak_.emplace(file.name, folder.open(file.name, lengths));
  }
}

void PeakFiles::append(const std::vector<Peak<float>>& peaks, const PerPeakRows& rows) {
  for (auto& [name, file] : per_peak_) file.append_bytes(rows.at(name));
  const auto located = rows.find("peak_locations.npy");
  constexpr std::size_t most_held = 1 << 14;
  std::vector<PeakRow> held;
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const auto [sample, channel, value] = peaks[i];
    Location<float> location{0, detail::not_a_number<float>, 0};
    if (located != rows.end())
      std::memcpy(&location, &located->second[i * sizeof location], sizeof location);
    if (why_no_drift_.empty()) {
      drift_.add(static_cast<double>(sample) / sample_rate_, location.y, value,
                 sites_[channel].shank);
    }
    activity_.add(sample, columns_[channel], value, location.y);
    held.push_back({sample, columns_[channel], value});
    if (held.size() == most_held) peaks_.append(std::exchange(held, {}));
  }
  peaks_.append(held);
}

Drift PeakFiles::close(Context<Host>& cpu, RunRecord& record, const std::vector<double>& clock) {
  peaks_.close();
  for (auto& [name, file] : per_peak_) file.close();
  Drift drift = why_no_drift_.empty() ? drift_.estimate(cpu) : Drift{.why_none = why_no_drift_};
  if (drift.empty()) {
    folder_.leave_out("motion/");
  } else {
    write_motion(folder_, drift, clock);
  }
  record["counts"]["peaks"] = activity_.total();
  record["drift"] = {{"estimated", !drift.empty()},
                     {"why_none", drift.empty() ? RunRecord(drift.why_none) : RunRecord()}};
  return drift;
}

}  // namespace spikefront::run
