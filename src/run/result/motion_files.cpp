#include "run/result/motion_files.hpp"

#include "run/base/clock.hpp"
#include "run/plan/drift.hpp"

namespace spikefront::run {
namespace {

/// As SpikeInterface's `Motion.load` reads it, which ignores the keys of our own.
void write_drift(ResultFolder& folder, const std::string& prefix, const Drift& drift,
                 RunRecord info, const std::vector<double>& clock) {
  const auto wanted = [&](std::string_view name) { return folder.add(prefix + std::string(name)); };
  std::vector<double> times = drift.times;
  if (!clock.empty()) {
    info["bins_from_sample_0_s"] = times;
    for (double& time : times) time = read_clock(clock, time);
  }
  if (!drift.unmatched.empty()) info["unmatched_s"] = drift.unmatched;
  folder.write(wanted("spatial_bins_um.npy"), drift.depths);
  folder.write(wanted("temporal_bins_s_seg0.npy"), times);
  folder.write(wanted("displacement_seg0.npy"), drift.displacement,
               {{"depths", std::ssize(drift.depths)}});
  if (const DepthProfile& profile = drift.profile; !profile.values.empty()) {
    struct Row {
      double depth;
      double value;
    };
    std::vector<Row> rows(profile.values.size());
    for (int i = 0; i < std::ssize(rows); ++i)
      rows[i] = {profile.bottom + i * DepthProfile::step, profile.values[i]};
    folder.write(wanted("depth_profile.npy"), rows);
  }
  write_json(folder / wanted("spikeinterface_info.json"), info, 2);
}

RunRecord record_of(const Drift& drift) {
  RunRecord record{{"estimated", !drift.empty()},
                   {"why_none", drift.empty() ? RunRecord(drift.why_none) : RunRecord()}};
  if (!drift.unmatched.empty()) record["unmatched_s"] = drift.unmatched;
  return record;
}

}  // namespace

void write_motion(ResultFolder& folder, const Motion& motion, const io::Recording& recording,
                  const std::vector<double>& clock, bool is_after_correction, RunRecord& record) {
  const RunRecord info{
      {"object", "Motion"},
      {"num_segments", 1},
      {"direction", "y"},
      {"interpolation_method", "linear"},
      {"time_of_sample_0_s", clock.empty() ? 0 : clock.front()},
      {"recording_s", static_cast<double>(recording.samples) / recording.sample_rate},
      {"shanks", shanks_of(recording).size()},
      {"after_correction", is_after_correction ? RunRecord(true) : RunRecord()}};
  const Drift common = common_drift(motion);
  record["drift"] = record_of(common);
  folder.leave_out("motion/");
  if (!common.empty()) write_drift(folder, "motion/", common, info, clock);
  if (!has_estimate(motion)) return;
  for (const auto& [shank, drift] : motion) {
    record["drift"]["shanks"][std::to_string(shank)] = record_of(drift);
    if (!drift.empty())
      write_drift(folder, fmt::format("motion/shank{}/", shank), drift, info, clock);
  }
}

}  // namespace spikefront::run
