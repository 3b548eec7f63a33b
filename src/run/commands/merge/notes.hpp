#pragma once

// The folder `for_merge`, in which the result of a range keeps what else `merge` needs. With that,
// `merge` can run where the recording is not.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/engine/session.hpp"
#include "run/quality/excerpts.hpp"
#include "run/quality/fault_watch.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::run {

inline constexpr std::string_view notes_name = "for_merge/notes.json";
inline constexpr std::string_view sorted_spikes_name = "for_merge/spikes.npy";

/// A row of `sorted_spikes_name`, which holds the spikes that `templates` was given.
struct SortedSpike {
  std::int64_t sample;
  std::int64_t unit;  ///< Its place in `unit_ids.npy`.

  static io::NpyType type() { return {{"sample", "<i8"}, {"unit", "<i8"}}; }
};

/// How a range came of `--part`.
struct Split {
  RangePart part;
  SampleRange whole;
};

struct MergeNotes {
  io::Recording recording{};  ///< Without its files.
  std::optional<Split> split{};
  /// Of what a run has read, by its name in messages. Paths differ from machine to machine.
  std::map<std::string, std::string> digests{};
  std::vector<std::string> warnings{};  ///< Those that hold for any range.
  std::vector<float> noise{};
  bool judged = false;              ///< As in `Quality`.
  bool delays_uncorrected = false;  ///< As in `Quality`.
  PassFaults faults{};
  Excerpts excerpts{};
  std::int64_t blanked_spikes = 0;  ///< Of a sorting.
};

/// Whether the run is of a range, and so may be one of several.
bool is_for_merge(const Plan& plan, const RunOptions& options);
void add_merge_notes(OptionalFiles& files);

/// Of a run that has made its pass. `sorting` has the files of its sorting, if any.
MergeNotes notes_on(const Session& session, const PreprocessOptions& processing,
                    std::vector<float> noise, PassFaults faults, Excerpts excerpts,
                    const std::vector<std::filesystem::path>& sorting = {});

/// Writes all but `sorted_spikes_name`.
void write_notes(const ResultFolder& folder, const MergeNotes& notes);
/// Of a result of `range`. Throws `io::FileError` if they are damaged.
MergeNotes read_notes(const std::filesystem::path& folder, SampleRange range);

}  // namespace spikefront::run
