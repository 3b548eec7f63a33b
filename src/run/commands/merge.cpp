#include "spikefront/run/merge.hpp"

#include <algorithm>
#include <cstdlib>

#include "run/commands/findings.hpp"
#include "run/commands/merge/range_result.hpp"
#include "run/result/array_reader.hpp"
#include "run/result/peak_files.hpp"
#include "run/result/sorting_files.hpp"
#include "spikefront/io/units.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t spikes_in_block = 1 << 14;

/// The level nearest to the middle of each share of the range, as a run over it spreads them.
std::vector<Excerpts::Level> thinned(const std::vector<Excerpts::Level>& levels,
                                     SampleRange range) {
  if (levels.size() <= Excerpts::most_levels) return levels;
  const std::int64_t share = range.size() / Excerpts::most_levels;
  std::vector<Excerpts::Level> kept;
  for (int i = 0; i < Excerpts::most_levels; ++i) {
    const std::int64_t middle = range.start + i * share + share / 2;
    const Excerpts::Level nearest = std::ranges::min(
        levels, {}, [&](const Excerpts::Level& level) { return std::abs(level.sample - middle); });
    if (kept.empty() || kept.back().sample != nearest.sample) kept.push_back(nearest);
  }
  return kept;
}

/// Keeps the longer snapshots, or else those nearer to the middle of `range`, and all levels.
void add_excerpts(Excerpts& all, Excerpts next, SampleRange range) {
  const auto merit = [&](const Excerpts& excerpts) {
    return std::pair(excerpts.snapshot_samples,
                     -std::abs(excerpts.start - range.start - range.size() / 2));
  };
  std::vector<Excerpts::Level> levels = std::move(all.levels);
  levels.insert(levels.end(), next.levels.begin(), next.levels.end());
  if (merit(next) > merit(all)) all = std::move(next);
  all.levels = std::move(levels);
}

/// Checks that a spike comes in order, within what is `left` of its range.
void check_spike(const fs::path& file, SampleRange& left, std::int64_t sample,
                 bool has_known_owner) {
  if (!left.contains(sample) || !has_known_owner) {
    fail(file, "is damaged, or of another run: the spike at sample {} is {}", sample,
         has_known_owner ? "out of order, or outside the range" : "of an unknown channel or unit");
  }
  left.start = sample;
}

/// An empty range has a warning of its own, so it stands for the others only if all are empty.
const fs::path& typical_of(const std::vector<RangeFolder>& folders) {
  const auto typical = std::ranges::find_if(folders, [](auto& one) { return !one.range.empty(); });
  return (typical == folders.end() ? folders.front() : *typical).path;
}

class Merger {
 public:
  Merger(const std::vector<fs::path>& folders, const Observer& observer)
      : observer_(observer),
        folders_(in_order(folders, observer)),
        typical_(typical_of(folders_)),
        range_{folders_.front().range.start,
               std::ranges::max(folders_, {}, [](auto& folder) { return folder.range.stop; })
                   .range.stop},
        record_(new_record("")),
        notes_(typical_.notes),
        warn_(observer, warnings_) {
    record_.update(typical_.record.value());
    record_["version"] = SPIKEFRONT_VERSION;
    record_["settings"].erase("part");
    record_["settings"].update({{"start_sample", range_.start}, {"stop_sample", range_.stop}});
    record_["counts"]["samples"] = range_.size();
    record_["device"] = {{"kind", "cpu"}, {"name", cpu_.name()}, {"threads", cpu_.threads()}};
    record_["timings"] = record_["merged_from"] = nullptr;
    notes_.split.reset();
    notes_.quality.faults.clear();
    notes_.excerpts = {};
    notes_.blanked_spikes = 0;
  }

  Summary write(Output output) {
    for (const std::string& warning : notes_.warnings) warn_(warning);
    gather();
    output.csv = output.csv || has_csv_;
    // The recording may be the result of another command, in the output folder.
    std::vector<fs::path> inputs{recording().file};
    for (const io::Part& part : recording().parts) inputs.push_back(part.file);
    OptionalFiles files(typical_.files.begin(), typical_.files.end());
    const OptionalFiles located =
        typical_.has("peak_locations.npy") ? about_the_peaks : OptionalFiles{};
    files.insert(files.end(), located.begin(), located.end());
    ResultFolder folder(output, typical_.record["command"].text(), inputs, warn_, files, located);
    if (range_ == SampleRange{0, recording().samples}) folder.leave_out("for_merge/");
    if (typical_.is_of_first_release()) {
      folder.leave_out("report.html");
      // Not among the result's warnings, which a later merge would repeat.
      if (observer_.warning)
        observer_.warning("release 1.0 kept too little for a merged report.html");
    }
    folder.require_space(bytes_of_spikes_);
    if (std::ranges::count(notes_.quality.faults, 0, &Fault::blanked) > 0)
      warn_("the recording has saturation or gaps that are not blanked, and peaks there are false");
    const std::int64_t count = typical_.is_of_detect()  ? write_peaks(folder)
                               : typical_.is_of_match() ? write_matched(folder)
                                                        : write_sorted(folder);
    const Summary summary{count, stopwatch_.seconds(), warnings_};
    commit_result(folder, record_, summary,
                  static_cast<double>(range_.size()) / recording().sample_rate, observer_);
    return summary;
  }

 private:
  const io::Recording& recording() const { return notes_.recording; }

  /// One at a time, so that memory does not grow with their number.
  template <class Use>
  void for_each_result(Use use) const {
    for (const RangeFolder& folder : folders_) {
      stop_if_cancelled(observer_);
      const RangeResult result(folder.path);
      result.check_matches(typical_);
      if (result.range != folder.range) fail(folder.path, "changed as it was merged");
      use(result);
    }
  }

  void add_templates(UnitTemplates templates) {
    templates_.state.merge(templates.state);
    templates.state = std::move(templates_.state);
    templates_ = std::move(templates);
  }

  /// Takes in all but the spikes.
  void gather() {
    for_each_result([&](const RangeResult& result) {
      if (!result.is_of_match()) add_templates(result.templates());
      notes_.quality.append(result.notes.quality, result.range.start);
      add_excerpts(notes_.excerpts, result.notes.excerpts, range_);
      notes_.blanked_spikes += result.notes.blanked_spikes;
      record_["merged_from"].push_back({{"folder", result.folder.string()},
                                        {"start_sample", result.range.start},
                                        {"stop_sample", result.range.stop},
                                        {"device", result.record["device"].text_of("name")},
                                        {"total_s", result.record["timings"]["total_s"].number()}});
      has_csv_ = has_csv_ || result.has("peaks.csv");
      for (const std::string& name : result.files) {
        if (name == record_name || !result_file(name).axes.starts_with("peaks")) continue;
        bytes_of_spikes_ += static_cast<double>(File(result.folder / name).size());
      }
    });
    notes_.excerpts.levels = thinned(notes_.excerpts.levels, range_);
  }

  void report_progress(std::int64_t sample) const {
    stop_if_cancelled(observer_);
    if (!observer_.progress) return;
    observer_.progress({sample - range_.start, range_.size(), recording().sample_rate});
  }

  void copy_peaks(const RangeResult& result, Lengths lengths, PeakFiles& files) const {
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
    const fs::path path = result.folder / "peaks.npy";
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

  std::int64_t write_peaks(ResultFolder& folder) {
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

  std::int64_t write_sorted(ResultFolder& folder) {
    const std::int64_t added = count_spikes(templates_.state, notes_.blanked_spikes, warn_);
    record_["counts"].update(
        {{"spikes", added}, {"skipped_at_edges", templates_.state.skips.spikes}});
    SortedSpikes sorted(folder, recording(), range_, templates_);
    for_each_result([&](const RangeResult& result) {
      if (result.is_of_first_release()) return;
      const fs::path path = result.folder / sorted_spikes_name;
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

  void copy_matches(const RangeResult& result, int units, SortingFiles& files) const {
    const Lengths lengths{{"spikes", result.count("spikes")},
                          {"components", phy_components},
                          {"slots", files.feature_channels().nearest.longest_row()}};
    ArrayReader<std::int64_t> times(result.folder, "spike_times.npy", lengths);
    ArrayReader<std::int32_t> templates(result.folder, "spike_templates.npy", lengths);
    ArrayReader<float> amplitudes(result.folder, "amplitudes.npy", lengths);
    ArrayReader<float> gains(result.folder, "spike_gains.npy", lengths);
    ArrayReader<float> features(result.folder, "pc_features.npy", lengths);
    const fs::path path = result.folder / "spike_times.npy";
    for (SampleRange left = result.range; times.rows_left() > 0; report_progress(left.start)) {
      auto unit = templates.next(spikes_in_block).begin();
      auto amplitude = amplitudes.next(spikes_in_block).begin();
      auto gain = gains.next(spikes_in_block).begin();
      std::vector<UnitSpike> spikes;
      for (const std::int64_t sample : times.next(spikes_in_block)) {
        check_spike(path, left, sample, *unit >= 0 && *unit < units);
        spikes.push_back({sample, *unit++, {*amplitude++, *gain++}});
      }
      files.append(spikes, features.next(spikes_in_block));
    }
  }

  std::int64_t write_matched(ResultFolder& folder) {
    const UnitBank bank = io::read_units(typical_.folder);
    if (io::digest_of(bank) != typical_.record["settings"]["units_digest"].text())
      fail(typical_.folder / "units.json", "is of another run");
    SortingFiles files(folder, bank, range_, recording().sample_rate,
                       typical_.record["settings"]["threshold"].number());
    for_each_result([&](const RangeResult& result) {
      copy_matches(result, static_cast<int>(bank.units.size()), files);
    });
    report_progress(range_.stop);
    folder.leave_out("motion/");
    for (const std::string& name : typical_.files) {
      if (name.starts_with("motion/"))
        fs::copy_file(typical_.folder / name, folder / folder.add(name));
    }
    fs::copy_file(typical_.folder / "params.py", folder / "params.py");
    write_blanked(folder, notes_.quality);
    if (folder.wants(notes_name)) write_notes(folder, notes_);
    return files.close(record_, warn_);
  }

  Stopwatch stopwatch_;
  const Observer& observer_;
  std::vector<RangeFolder> folders_;
  RangeResult typical_;
  SampleRange range_;
  RunRecord record_;
  MergeNotes notes_;
  std::vector<std::string> warnings_;
  Warner warn_;
  Context<Host> cpu_;
  UnitTemplates templates_;
  bool has_csv_ = false;
  double bytes_of_spikes_ = 0;
};

}  // namespace

Summary merge(const std::vector<fs::path>& folders, const Output& output,
              const Observer& observer) {
  const OptionNaming naming(observer.option_name);
  require(!folders.empty(), "there is no folder to merge");
  for (const fs::path& folder : folders) {
    if (std::error_code ignored; fs::equivalent(folder, output.folder, ignored)) {
      fail(folder, "is both merged and written to: give another {}", "output"_option);
    }
  }
  return Merger(folders, observer).write(output);
}

}  // namespace spikefront::run
