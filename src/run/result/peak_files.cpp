#include "run/result/peak_files.hpp"

#include <cstring>
#include <utility>

#include "run/result/motion_files.hpp"

namespace spikefront::run {

PeakFiles::PeakFiles(ResultFolder& folder, const io::Recording& recording, SampleRange range,
                     std::vector<std::int32_t> columns, const Lengths& lengths,
                     std::optional<Locate> locate)
    : folder_(folder),
      columns_(std::move(columns)),
      recording_(recording),
      peaks_(folder, "peaks"),
      motion_(recording, range, columns_, locate),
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
    motion_.add(sample, channel, location.y, value);
    activity_.add(sample, columns_[channel], value, location.y);
    held.push_back({sample, columns_[channel], value});
    if (held.size() == most_held) peaks_.append(std::exchange(held, {}));
  }
  peaks_.append(held);
}

Motion PeakFiles::close(Context<Host>& cpu, RunRecord& record, const std::vector<double>& clock,
                        const Warner& warn) {
  peaks_.close();
  for (auto& [name, file] : per_peak_) file.close();
  record["counts"]["peaks"] = activity_.total();
  Motion motion = motion_.estimate(cpu);
  write_motion(folder_, motion, recording_, clock, is_corrected(recording_, record), record);
  warn_of_unmatched(motion, warn);
  return motion;
}

}  // namespace spikefront::run
