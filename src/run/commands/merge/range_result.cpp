#include "run/commands/merge/range_result.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "run/base/array_reader.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;
using io::internal::fail;

RunRecord read_finished_record(const fs::path& folder) {
  if (!fs::is_directory(folder)) {
    fail(folder, "{}",
         is_present(folder) ? "is a file, but must be a result folder" : "is not there");
  }
  if (!is_present(folder / record_name)) {
    fail(folder, "holds no finished result, since it has no run.json: run that range to its end");
  }
  RunRecord record = read_record(folder / record_name);
  if (record.command != "detect" && record.command != "templates") {
    fail(folder, "holds a result of `{}`, but only those of `detect` and `templates` are merged",
         record.command);
  }
  return record;
}

/// Those of a result of release 1.0 that `merge` does not work out again.
std::vector<std::string> without_those_of_the_range(std::vector<std::string> warnings) {
  std::erase_if(warnings, [](const std::string& text) {
    return text.starts_with("no spikes ") || text.ends_with("too near an end of the recording");
  });
  return warnings;
}

/// The settings and the input, less the range and what may differ from machine to machine.
NamedValues comparable(const RangeResult& result) {
  const NamedValues& input = result.record.input;
  NamedValues values;
  for (const char* name : {"columns", "sample_rate", "samples", "dtype", "preprocessed"}) {
    values.set(name, input[name]);
  }
  const NamedValues& settings = result.record.settings;
  const bool is_measured = settings["noise"] == NamedValues::Value{"measured"};
  // With neither digests nor measured noise, only the paths tell what was read.
  if (result.is_of_first_release() && !is_measured) {
    for (const char* name : {"file", "sorting"}) values.set(name, input[name]);
  }
  if (result.is_of_detect()) values.set("noise", is_measured ? "measured" : "given");
  for (const auto& [name, value] : settings) {
    constexpr std::array apart{"start_sample", "stop_sample", "part", "noise", "exclude"};
    if (std::ranges::count(apart, name) == 0) values.set(name, value);
  }
  return values;
}

std::vector<std::int64_t> joins_of(const RunRecord& record) {
  std::vector<std::int64_t> starts(record.parts.size());
  std::ranges::transform(record.parts, starts.begin(), &io::Part::start);
  return starts;
}

}  // namespace

RangeResult::RangeResult(const fs::path& folder)
    : folder(folder), record(read_finished_record(folder)) {
  const std::int64_t samples = integer(record.input, "samples", 0, largest_count);
  range.start = setting("start_sample", 0, samples);
  range.stop = setting("stop_sample", range.start, samples);
  if (is_of_first_release()) {
    read_shape_of_recording();
    notes.warnings = without_those_of_the_range(record.warnings);
    return;
  }
  if (!has(notes_name)) {
    fail(folder, "is a result of the whole recording, and so has no other range to be joined to");
  }
  notes = read_notes(folder, range);
  io::Recording& recording = notes.recording;
  if (recording.samples != samples || recording.columns.size() != record.channel_verdicts.size()) {
    fail(folder, "is damaged: its run.json and its for_merge are of different recordings");
  }
  const NamedValues::Value binary = record.input["file"];
  recording.file = std::holds_alternative<std::string>(binary) ? std::get<std::string>(binary) : "";
  recording.gaps = record.gaps;
  recording.parts = record.parts;
}

void RangeResult::read_shape_of_recording() {
  const NamedValues::Value rate = record.input["sample_rate"];
  if (!std::holds_alternative<double>(rate) || std::get<double>(rate) <= 0) {
    fail(folder / record_name, "is damaged: it has no sample_rate");
  }
  notes.recording.sample_rate = std::get<double>(rate);
  notes.recording.samples = integer(record.input, "samples", 0, largest_count);
  notes.recording.columns.resize(integer(record.input, "columns", 1, io::max_columns));
}

bool RangeResult::has(std::string_view name) const {
  return std::ranges::count(record.files, name) > 0;
}

fs::path RangeResult::file(std::string_view name) const {
  if (!has(name)) fail(folder, "has no {} that its run wrote: run that range again", name);
  return folder / name;
}

std::int64_t RangeResult::integer(const NamedValues& values, std::string_view name,
                                  std::int64_t least, std::int64_t most) const {
  const NamedValues::Value value = values[name];
  const auto* number = std::get_if<std::int64_t>(&value);
  if (number == nullptr || *number < least || *number > most) {
    fail(folder / record_name, "is damaged: {} is {}, but must be a whole number from {} to {}",
         name, to_json(value), least, most);
  }
  return *number;
}

std::int64_t RangeResult::count(std::string_view name) const {
  return integer(record.counts, name, 0, largest_count);
}

std::int64_t RangeResult::setting(std::string_view name, std::int64_t least,
                                  std::int64_t most) const {
  return integer(record.settings, name, least, most);
}

std::vector<std::int32_t> RangeResult::columns() const {
  const NamedValues::Value listed = record.settings["bad_columns"];
  const auto* bad = std::get_if<std::vector<int>>(&listed);
  if (bad == nullptr) fail(folder / record_name, "is damaged: it has no list of bad_columns");
  const io::Recording& recording = notes.recording;
  std::vector<std::int32_t> columns;
  for (int column = 0; column < recording.column_count(); ++column) {
    if (recording.columns[column].is_good_neural() && !std::ranges::binary_search(*bad, column)) {
      columns.push_back(column);
    }
  }
  return columns;
}

UnitTemplates RangeResult::templates() const {
  constexpr int widest = 1 << 24;
  const auto before = static_cast<int>(setting("before_samples", 0, widest));
  const auto after = static_cast<int>(setting("after_samples", before == 0 ? 1 : 0, widest));
  UnitTemplates templates =
      read_template_files(folder, is_of_detect() ? Slots::own_channels : Slots::all_columns,
                          columns(), {before, before + after});
  std::int64_t unaccounted = count(is_of_detect() ? "peaks" : "spikes");
  for (const std::int64_t spikes : templates.state.counts) {
    unaccounted = spikes < 0 || unaccounted < spikes ? -1 : unaccounted - spikes;
  }
  if (unaccounted != 0) {
    fail(folder / "template_counts.npy",
         "is damaged, or of another run: run.json counts otherwise");
  }
  if (!is_of_detect()) templates.state.skips.spikes = count("skipped_at_edges");
  return templates;
}

void RangeResult::check_matches(const RangeResult& other) const {
  const auto require_same = [&](bool same, std::string_view what) {
    if (same) return;
    fail(folder, "cannot be merged with {}: they differ in {}", other.folder.string(), what);
  };
  const auto require_equal = [&](std::string_view name, const NamedValues::Value& own,
                                 const NamedValues::Value& theirs) {
    require_same(own == theirs, fmt::format("{}, which is {} here and {} there", name, to_json(own),
                                            to_json(theirs)));
  };
  require_equal("their command", record.command, other.record.command);
  require_same(is_of_first_release() == other.is_of_first_release(),
               "their release, since only one is from 1.0");
  const std::array values{comparable(*this), comparable(other)};
  for (const NamedValues& named : values) {
    for (const auto& [name, value] : named) require_equal(name, values[0][name], values[1][name]);
  }
  for (const auto& [name, digest] : notes.digests) {
    require_same(digest == other.notes.digests.at(name), name == "recording"
                                                             ? "the samples of their recordings"
                                                             : "what " + name + " gave");
  }
  require_same(notes.recording.columns == other.notes.recording.columns,
               "the geometry or the gains of their recordings");
  require_same(joins_of(record) == joins_of(other.record), "where their recordings are joined");
  for (const std::string_view name : {"noise.npy", "for_merge/noise.npy", "feature_basis.npy",
                                      "unit_ids.npy", "template_channels.npy"}) {
    if (!has(name)) continue;
    require_same(io::read_npy(file(name)).data == io::read_npy(other.file(name)).data,
                 fmt::format("{}, which all ranges of one run have in common", name));
  }
}

}  // namespace spikefront::run
