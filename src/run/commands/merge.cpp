#include "spikefront/run/merge.hpp"

#include <algorithm>
#include <cstdlib>

#include "run/base/array_reader.hpp"
#include "run/commands/merge/order.hpp"
#include "run/commands/merge/spikes.hpp"
#include "run/commands/sorted_spikes.hpp"
#include "run/engine/session.hpp"
#include "run/quality/assessment.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;

void refuse_output_among(const std::vector<fs::path>& folders, const Output& output) {
  for (const fs::path& folder : folders) {
    if (std::error_code ignored; fs::equivalent(folder, output.folder, ignored)) {
      throw io::FileError(folder, "is both merged and written to: give another --output");
    }
  }
}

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

NamedValues source_of(const RangeResult& result) {
  NamedValues source;
  source.set("folder", result.folder.string());
  source.set("start_sample", result.range.start);
  source.set("stop_sample", result.range.stop);
  source.set("device", result.record.device["name"]);
  source.set("total_s", result.record.timings["total_s"]);
  return source;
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
        record_(typical_.record),
        notes_(typical_.notes),
        warn_(observer, record_.warnings) {
    record_.warnings.clear();
    record_.settings.erase("part");
    record_.settings.set("start_sample", range_.start);
    record_.settings.set("stop_sample", range_.stop);
    record_.counts.set("samples", range_.size());
    record_.device = record_.timings = {};
    record_.device.set("kind", "cpu");
    record_.device.set("name", cpu_.name());
    record_.device.set("threads", std::int64_t{cpu_.threads()});
    notes_.split.reset();
    notes_.faults = {};
    notes_.excerpts = {};
    notes_.blanked_spikes = 0;
  }

  Summary write(Output output) {
    for (const std::string& warning : notes_.warnings) warn_(warning);
    gather();
    output.csv = output.csv || has_csv_;
    ResultFolder folder(output, record_.command, inputs(), warn_, optional_files());
    folder.require_space(bytes_of_spikes_);
    warn_of_faults(notes_.faults, recording(),
                   record_.settings["blank"] == NamedValues::Value{true}, warn_);
    const std::int64_t count = typical_.is_of_detect() ? write_peaks(folder) : write_sorted(folder);
    write_blanked(folder, notes_.faults);
    write_template_files(folder, templates_,
                         typical_.is_of_detect() ? Slots::own_channels : Slots::all_columns,
                         recording().column_count(), observer_);
    if (folder.wants(notes_name)) write_notes(folder, notes_);
    const Summary summary{count, stopwatch_.seconds(), record_.warnings};
    commit_result(folder, record_, summary.seconds,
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
      if (result.range != folder.range)
        throw io::FileError(folder.path, "changed as it was merged");
      use(result);
    }
  }

  /// Takes in all but the spikes.
  void gather() {
    for_each_result([&](const RangeResult& result) {
      UnitTemplates templates = result.templates();
      templates_.state.merge(templates.state);
      templates_.ids = std::move(templates.ids);
      templates_.columns = std::move(templates.columns);
      append_faults(notes_.faults, result.notes.faults, result.range.start);
      add_excerpts(notes_.excerpts, result.notes.excerpts, range_);
      notes_.blanked_spikes += result.notes.blanked_spikes;
      record_.merged_from.push_back(source_of(result));
      has_csv_ = has_csv_ || result.has("peaks.csv");
      for (const std::string_view name :
           {std::string_view("peaks.npy"), locations_name, waveforms_name, features_name}) {
        if (result.has(name))
          bytes_of_spikes_ += static_cast<double>(File(result.file(name)).size());
      }
    });
    notes_.excerpts.levels = thinned(notes_.excerpts.levels, range_);
  }

  /// The recording may be the result of another command, in the output folder.
  std::vector<fs::path> inputs() const {
    std::vector<fs::path> files{recording().file};
    for (const io::Part& part : recording().parts) files.push_back(part.file);
    return files;
  }

  OptionalFiles optional_files() const {
    OptionalFiles files;
    if (typical_.is_of_detect()) {
      const DescriptionPlan plan = descriptions_in(typical_, templates_);
      files.names = description_files(plan.locate.has_value(), plan.waveforms, !plan.basis.empty());
    }
    if (typical_.has("blanked.npy")) files.names.emplace_back("blanked.npy");
    const bool is_whole = range_ == SampleRange{0, recording().samples};
    if (!is_whole && !typical_.is_of_first_release()) add_merge_notes(files);
    return files;
  }

  void report_progress(std::int64_t sample) const {
    stop_if_cancelled(observer_);
    if (!observer_.progress) return;
    observer_.progress({sample - range_.start, range_.size(), recording().sample_rate});
  }

  std::int64_t write_peaks(ResultFolder& folder) {
    const DescriptionPlan plan = descriptions_in(typical_, templates_);
    TableFile<PeakRow> file(folder, "peaks");
    DescriptionFiles descriptions(folder, plan, range_);
    Activity activity(recording(), range_);
    for_each_result([&](const RangeResult& result) {
      copy_peaks(result, cpu_, {plan, templates_.columns, file, descriptions, activity},
                 [&](std::int64_t sample) { report_progress(sample); });
    });
    report_progress(range_.stop);
    file.close();
    Drift drift = descriptions.close(cpu_);
    settle_drift(drift, folder, record_, observer_);
    record_.counts.set("peaks", activity.total());
    warn_if_no_peaks(activity.total(), warn_);
    io::write_npy(
        folder / "noise.npy",
        ArrayReader<float>(typical_.file("noise.npy"), {recording().column_count()}).rest());
    write_page(folder, activity, Units::channels, drift);
    return activity.total();
  }

  std::int64_t write_sorted(ResultFolder& folder) {
    const std::int64_t added = count_spikes(templates_.state, notes_.blanked_spikes, warn_);
    record_.counts.set("spikes", added);
    record_.counts.set("skipped_at_edges", templates_.state.skips.spikes);
    SortedActivity sorted(recording(), range_, templates_);
    std::optional<io::NpyWriter> file;
    if (folder.wants(sorted_spikes_name))
      file.emplace(folder / sorted_spikes_name, SortedSpike::type());
    const auto take = [&](const std::vector<SortedSpike>& spikes) {
      for (const auto [sample, unit] : spikes) sorted.add(sample, unit);
      if (file) file->append(spikes);
      report_progress(spikes.back().sample);
    };
    if (!typical_.is_of_first_release()) {
      for_each_result([&](const RangeResult& result) {
        for_each_block_of_sorted(result, templates_.state.units(), take);
      });
    }
    report_progress(range_.stop);
    if (file) file->close();
    write_page(folder, sorted.activity(), Units::sorted, {});
    return added;
  }

  void write_page(ResultFolder& folder, const Activity& activity, Units units, const Drift& drift) {
    if (typical_.is_of_first_release()) {
      folder.leave_out(std::array<std::string_view, 1>{"report.html"});
      // Not among the result's warnings, which a later merge would repeat.
      if (observer_.warning)
        observer_.warning("release 1.0 kept too little for a merged report.html");
      return;
    }
    const Quality quality = with_faults({.verdicts = verdicts_named(record_.channel_verdicts),
                                         .judged = notes_.judged,
                                         .delays_uncorrected = notes_.delays_uncorrected},
                                        notes_.faults);
    write_report(cpu_, folder / "report.html",
                 {recording(), record_, notes_.noise, activity, templates_, units, quality,
                  notes_.excerpts, drift});
  }

  Stopwatch stopwatch_;
  const Observer& observer_;
  std::vector<RangeFolder> folders_;
  RangeResult typical_;
  SampleRange range_;
  RunRecord record_;
  MergeNotes notes_;
  Warner warn_;
  Context<Host> cpu_;
  UnitTemplates templates_;
  bool has_csv_ = false;
  double bytes_of_spikes_ = 0;
};

}  // namespace

Summary merge(const std::vector<fs::path>& folders, const Output& output,
              const Observer& observer) {
  return in_callers_words(observer, [&] {
    require(!folders.empty(), "there is no folder to merge");
    refuse_output_among(folders, output);
    return Merger(folders, observer).write(output);
  });
}

}  // namespace spikefront::run
