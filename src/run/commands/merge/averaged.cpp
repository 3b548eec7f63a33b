// The spikes of `templates`.

#include "run/base/files.hpp"
#include "run/commands/merge/merger.hpp"
#include "run/result/array_reader.hpp"

namespace spikefront::run {

std::int64_t Merger::write_sorted(ResultFolder& folder) {
  const std::int64_t added = count_spikes(templates_.state, notes_.blanked_spikes, warn_);
  record_["counts"].update(
      {{"spikes", added}, {"skipped_at_edges", templates_.state.skips.spikes}});
  SortedSpikes sorted(folder, recording(), range_, templates_);
  for_each_result([&](const RangeResult& result) {
    if (result.is_of_first_release()) return;
    const std::filesystem::path path = result.folder / sorted_spikes_name;
    ArrayReader<SortedSpike> file(
        result.folder, sorted_spikes_name,
        {{"spikes", result.count("spikes") + result.count("skipped_at_edges")}});
    for (SampleRange left = result.range; file.rows_left() > 0; report_progress(left.start)) {
      for (const SortedSpike& spike : file.next(spikes_in_block)) {
        check_spike(path, left, spike.sample,
                    spike.unit >= 0 && spike.unit < templates_.state.units());
        sorted.add(spike);
      }
    }
  });
  report_progress(range_.stop);
  write_findings(cpu_, folder, record_, warn_, notes_, templates_, sorted.close());
  return added;
}

}  // namespace spikefront::run
