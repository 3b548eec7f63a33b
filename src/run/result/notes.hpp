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

#include "run/quality/excerpts.hpp"
#include "run/quality/quality.hpp"
#include "run/result/result_folder.hpp"

namespace spikefront::run {

inline constexpr std::string_view notes_name = "for_merge/notes.json";
inline constexpr std::string_view sorted_spikes_name = "for_merge/spikes.npy";

/// A row of `sorted_spikes_name`, which holds the spikes that `templates` was given.
struct SortedSpike {
  std::int64_t sample;
  std::int64_t unit;  ///< Its place in `unit_ids.npy`.
};

/// How a range came of `--part`.
struct Split {
  RangePart part;
  SampleRange whole;
};

struct MergeNotes {
  io::Recording recording{};  ///< Without its files.
  std::optional<Split> split{};
  /// Of what a run has read, under the key that is stored. Paths differ from machine to machine.
  std::map<std::string, std::string> digests{};
  std::vector<std::string> warnings{};  ///< Those that hold for any range.
  std::vector<float> noise{};
  Quality quality{};  ///< `run.json` has the states of the channels.
  Excerpts excerpts{};
  std::int64_t blanked_spikes = 0;  ///< Of a sorting.
  std::vector<double> clock{};      ///< As in `Input`.
};

/// Writes all but `sorted_spikes_name`.
void write_notes(const ResultFolder& folder, const MergeNotes& notes);
/// Of a result of `range`. Throws `io::FileError` if they are damaged.
MergeNotes read_notes(const std::filesystem::path& folder, SampleRange range);

}  // namespace spikefront::run
