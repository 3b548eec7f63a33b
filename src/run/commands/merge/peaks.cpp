// The spikes of `detect`.

#include "run/base/files.hpp"
#include "run/commands/merge/merger.hpp"
#include "run/result/array_reader.hpp"
#include "run/result/peak_files.hpp"

namespace spikefront::run {

void Merger::copy_peaks(const RangeResult& result, Lengths lengths, PeakFiles& files) const {
  constexpr std::int64_t bytes_in_block = 4 << 20;
  lengths["peaks"] = result.count("peaks");
  ArrayReader<PeakRow> rows(result.folder, "peaks.npy", lengths);
  std::map<std::string_view, ArrayReader<std::byte>> per_peak;
  std::int64_t block = spikes_in_block;
  for (const ResultFile& file : result_files) {
    if (!file.is_per_peak() || !result.has(file.name)) continue;
    const auto& reader =
        per_peak.try_emplace(file.name, result.folder, file.name, lengths).first->second;
    block = std::min(block, bytes_in_block / (reader.row_bytes() + 1) + 1);
  }
  const std::filesystem::path path = result.folder / "peaks.npy";
  const std::vector<std::int32_t>& columns = templates_.columns;
  for (SampleRange left = result.range; rows.rows_left() > 0; report_progress(left.start)) {
    std::vector<Peak<float>> peaks;
    for (const PeakRow& row : rows.next(block)) {
      const auto channel = std::ranges::lower_bound(columns, row.column);
      check_spike(path, left, row.sample, channel != columns.end() && *channel == row.column);
      peaks.push_back({row.sample, static_cast<std::int32_t>(channel - columns.begin()),
                       static_cast<float>(row.amplitude)});
    }
    PerPeakRows more;
    for (auto& [name, reader] : per_peak) more[name] = reader.next(block);
    files.append(peaks, more);
  }
}

std::int64_t Merger::write_peaks(ResultFolder& folder) {
  const StoredJson settings = typical_.record["settings"];
  const Lengths lengths{
      {"columns", recording().column_count()},
      {"width", templates_.state.width},
      {"slots", templates_.state.unit_channels.longest_row()},
      {"components", settings.has("features") ? settings["features"].integer(0, INT32_MAX) : 0}};
  for (const std::string_view name : {"noise.npy", "feature_basis.npy"}) {
    if (folder.wants(name))
      folder.write(name, ArrayReader<float>(typical_.folder, name, lengths).rest(), lengths);
  }
  PeakFiles files(folder, recording(), range_, templates_.columns, lengths,
                  meaning_of<Locate>(settings.text_of("locate")));
  for_each_result([&](const RangeResult& result) { copy_peaks(result, lengths, files); });
  report_progress(range_.stop);
  const Motion motion = files.close(cpu_, record_, notes_.clock, warn_);
  warn_if_no_peaks(files.activity().total(), warn_);
  write_findings(cpu_, folder, record_, warn_, notes_, templates_, files.activity(), motion);
  return files.activity().total();
}

}  // namespace spikefront::run
