#pragma once

// What the results of `detect`, `templates` and `merge` have in common.

#include "run/engine/session.hpp"
#include "run/quality/excerpt_picker.hpp"
#include "run/report/report.hpp"
#include "run/result/notes.hpp"

namespace spikefront::run {

/// The optional files that come of the steps, and of a range, which may be one of several.
OptionalFiles optional_files(const Session& session, const PreprocessOptions& processing);

/// Of a run that has made its pass. `sorting` has the files of its sorting, if any.
MergeNotes notes_on(const Session& session, const ResultFolder& folder,
                    const PreprocessOptions& processing, std::vector<float> noise,
                    const Quality& quality, Excerpts excerpts,
                    const std::vector<std::filesystem::path>& sorting = {});

/// Writes `blanked.npy` if the folder wants it.
void write_blanked(const ResultFolder& folder, const Quality& quality);

/// Writes the templates, and the blanked intervals, the report and the notes if they are wanted.
void write_findings(Context<Host>& cpu, const ResultFolder& folder, const RunRecord& record,
                    const Warner& warn, const MergeNotes& notes, const UnitTemplates& templates,
                    const Activity& activity, const Motion& motion = {});

/// Of matched spikes: warns if there are none, and writes the blanked intervals and the report.
void write_units_findings(const ResultFolder& folder, const RunRecord& record, const Warner& warn,
                          const io::Recording& recording, const Quality& quality,
                          const UnitSummaries& units);

Summary with_units(Summary summary, const UnitSummaries& units);

/// Warns of a sorting's spikes that were blanked or skipped, and returns the number that were
/// added.
std::int64_t count_spikes(const TemplateState<double>& state, std::int64_t blanked,
                          const Warner& warn);

/// Takes a sorting's spikes in time order: into the notes, if those are wanted, and for the report.
/// A sorting does not say where a spike was or how large, so each takes that from its template.
class SortedSpikes {
 public:
  SortedSpikes(const ResultFolder& folder, const io::Recording& recording, SampleRange range,
               const UnitTemplates& templates);

  void add(const SortedSpike& spike);
  const Activity& close();

 private:
  std::vector<std::optional<Extreme>> extremes_;  ///< Of each unit that has spikes.
  std::optional<io::NpyWriter> file_;
  Activity activity_;
};

}  // namespace spikefront::run
