#include "run/commands/merge/notes.hpp"

#include <nlohmann/json.hpp>

#include "io/base/json.hpp"
#include "run/base/array_reader.hpp"
#include "run/plan/planning.hpp"
#include "run/quality/assessment.hpp"
#include "run/source/sampling.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;
using StoredJson = io::internal::Json;

constexpr int notes_version = 1;
constexpr std::string_view input_name = "for_merge/input.json";
constexpr std::string_view noise_name = "for_merge/noise.npy";
constexpr std::string_view stretches_name = "for_merge/stretches.npy";
constexpr std::string_view excerpts_name = "for_merge/excerpts.npy";
constexpr std::string_view levels_name = "for_merge/levels.npy";

struct StretchRow {
  SampleRange range;
  std::int32_t causes;
  std::int32_t blanked;

  static io::NpyType type() {
    return {{"start", "<i8"}, {"stop", "<i8"}, {"causes", "<i4"}, {"blanked", "<i4"}};
  }
};

io::NpyType level_type() {
  return {{"sample", "<i8"}, {"low", "<f8"}, {"median", "<f8"}, {"high", "<f8"}};
}

/// FNV-1a, which unlike `std::hash` is the same on every machine.
class Digest {
 public:
  template <class T>
  Digest& add(const std::vector<T>& values) {
    for (const std::byte byte : std::as_bytes(std::span(values))) {
      state_ = (state_ ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
    }
    return *this;
  }

  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0xcbf29ce484222325;
};

std::string digest_of_samples(const Plan& plan) {
  Digest digest;
  for (const std::vector<std::byte>& glimpse : take_glimpses(plan)) digest.add(glimpse);
  return digest.text();
}

std::string digest_of_arrays(const std::vector<fs::path>& files) {
  constexpr std::int64_t step = 1 << 20;
  Digest digest;
  std::vector<std::byte> bytes;
  for (const fs::path& path : files) {
    if (io::internal::extension_of(path) != ".npy") continue;
    const File file(path);
    for (std::int64_t done = 0, size = file.size(); done < size; done += step) {
      bytes.resize(std::min(step, size - done));
      file.read(done, bytes);
      digest.add(bytes);
    }
  }
  return digest.text();
}

void write_faults(const fs::path& path, const PassFaults& faults) {
  std::vector<StretchRow> rows;
  rows.reserve(faults.blanked.size() + faults.unblanked.size());
  for (const auto [range, causes] : faults.blanked) rows.push_back({range, causes, 1});
  for (const auto [range, causes] : faults.unblanked) rows.push_back({range, causes, 0});
  io::write_npy(path, StretchRow::type(), std::as_bytes(std::span(rows)), {std::ssize(rows)});
}

PassFaults read_faults(const fs::path& path, SampleRange within) {
  PassFaults faults;
  ArrayReader<StretchRow> file(path, StretchRow::type(), {any_length});
  for (const auto [range, causes, blanked] : file.rest()) {
    if (range.empty() || range != range.within(within)) {
      throw io::FileError(path, "is damaged, or of another run: a stretch is outside the range");
    }
    (blanked != 0 ? faults.blanked : faults.unblanked)
        .push_back({range, static_cast<std::int16_t>(causes)});
  }
  return faults;
}

nlohmann::ordered_json write_excerpts(const ResultFolder& folder, const Excerpts& excerpts) {
  io::NpyWriter values(folder / excerpts_name, io::npy_type<float>());
  for (const Excerpts::Side* side : {&excerpts.recorded, &excerpts.cleaned}) {
    values.append(side->picture);
    values.append(side->lines);
  }
  values.close();
  io::write_npy(folder / levels_name, level_type(), std::as_bytes(std::span(excerpts.levels)),
                {std::ssize(excerpts.levels)});
  auto rows = nlohmann::ordered_json::array();
  for (const auto [column, channel] : excerpts.rows) {
    rows.push_back({{"column", column}, {"channel", channel}});
  }
  return {{"start", excerpts.start},
          {"bins", excerpts.bins},
          {"bin_samples", excerpts.bin_samples},
          {"snapshots", excerpts.snapshots},
          {"snapshot_samples", excerpts.snapshot_samples},
          {"spectrum_channels", excerpts.spectrum_channels},
          {"rows", rows}};
}

Excerpts read_excerpts(const fs::path& folder, const StoredJson& json,
                       const io::Recording& recording) {
  const int snapshots = static_cast<int>(json["snapshots"].integer(0, 16));
  const auto size = [&](const std::string& key) {
    return static_cast<int>(json[key].integer(snapshots > 0 ? 1 : 0, 1 << 16));
  };
  Excerpts excerpts{.start = json["start"].integer(0, recording.samples),
                    .bins = size("bins"),
                    .bin_samples = size("bin_samples"),
                    .snapshots = snapshots,
                    .snapshot_samples = size("snapshot_samples"),
                    .spectrum_channels = size("spectrum_channels")};
  const int last = recording.column_count() - 1;
  for (const StoredJson& row : json["rows"].elements()) {
    excerpts.rows.push_back({static_cast<int>(row["column"].integer(0, last)),
                             static_cast<int>(row["channel"].integer(-1, last))});
  }
  const std::int64_t picture = excerpts.bins * std::ssize(excerpts.rows);
  const std::int64_t lines =
      std::int64_t{snapshots} * excerpts.snapshot_samples * excerpts.spectrum_channels;
  ArrayReader<float> values(folder / excerpts_name, {2 * (picture + lines)});
  for (Excerpts::Side* side : {&excerpts.recorded, &excerpts.cleaned}) {
    side->picture = values.next(picture);
    side->lines = values.next(lines);
  }
  excerpts.levels =
      ArrayReader<Excerpts::Level>(folder / levels_name, level_type(), {any_length}).rest();
  return excerpts;
}

Split read_split(const StoredJson& json, std::int64_t samples) {
  const auto count = static_cast<int>(json["count"].integer(1, INT32_MAX));
  return {{static_cast<int>(json["index"].integer(0, count - 1)), count},
          {json["start"].integer(0, samples), json["stop"].integer(0, samples)}};
}

}  // namespace

bool is_for_merge(const Plan& plan, const RunOptions& options) {
  return options.part || options.stop || plan.range != SampleRange{0, plan.recording().samples};
}

void add_merge_notes(OptionalFiles& files) {
  files.names.insert(files.names.end(), {notes_name, input_name, noise_name, stretches_name,
                                         excerpts_name, levels_name, sorted_spikes_name});
}

MergeNotes notes_on(const Session& session, const PreprocessOptions& processing,
                    std::vector<float> noise, PassFaults faults, Excerpts excerpts,
                    const std::vector<fs::path>& sorting) {
  const Plan& plan = session.plan();
  const RunOptions& options = session.options();
  const Quality quality = quality_of(plan, processing, {});
  const auto excluded = detail::merged(processing.blanking.value_or(Blanking{}).excluded);
  MergeNotes notes{.recording = plan.recording(),
                   .digests = {{"recording", digest_of_samples(plan)},
                               {"--exclude", Digest().add(excluded).text()},
                               {"--phase-shift", Digest().add(processing.delays).text()},
                               {"--sorting", digest_of_arrays(sorting)}},
                   .warnings = session.lasting_warnings(),
                   .noise = std::move(noise),
                   .judged = quality.judged,
                   .delays_uncorrected = quality.delays_uncorrected,
                   .faults = std::move(faults),
                   .excerpts = std::move(excerpts)};
  if (options.part) notes.split = Split{*options.part, range_to_split(plan.recording(), options)};
  return notes;
}

void write_notes(const ResultFolder& folder, const MergeNotes& notes) {
  io::Recording description = notes.recording;
  description.file = "none";
  description.parts.clear();
  write_text(folder / input_name, io::to_json(description));
  io::write_npy(folder / noise_name, notes.noise);
  write_faults(folder / stretches_name, notes.faults);
  nlohmann::ordered_json json{{"format_version", notes_version},
                              {"digests", notes.digests},
                              {"warnings", notes.warnings},
                              {"judged", notes.judged},
                              {"delays_uncorrected", notes.delays_uncorrected},
                              {"knows_saturation", notes.faults.knows_saturation},
                              {"blanked_spikes", notes.blanked_spikes},
                              {"excerpts", write_excerpts(folder, notes.excerpts)}};
  if (const auto& split = notes.split) {
    json["split"] = {{"index", split->part.index},
                     {"count", split->part.count},
                     {"start", split->whole.start},
                     {"stop", split->whole.stop}};
  }
  write_text(folder / notes_name,
             json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

MergeNotes read_notes(const fs::path& folder, SampleRange range) {
  const StoredJson json = StoredJson::read(folder / notes_name);
  if (json["format_version"].number() != notes_version) {
    json["format_version"].reject(fmt::format("{} for this version of spikefront", notes_version));
  }
  MergeNotes notes{.recording = io::recording_from_json(
                       io::internal::read_metadata_text(folder / input_name), folder / input_name),
                   .judged = json["judged"].boolean(),
                   .delays_uncorrected = json["delays_uncorrected"].boolean(),
                   .faults = read_faults(folder / stretches_name, range),
                   .blanked_spikes = json["blanked_spikes"].integer(0, largest_count)};
  const io::Recording& recording = notes.recording;
  if (json.has("split")) notes.split = read_split(json["split"], recording.samples);
  for (const char* name : {"recording", "--exclude", "--phase-shift", "--sorting"}) {
    notes.digests[name] = json["digests"][name].text();
  }
  for (const StoredJson& text : json["warnings"].elements()) notes.warnings.push_back(text.text());
  notes.noise = ArrayReader<float>(folder / noise_name, {recording.column_count()}).rest();
  notes.faults.knows_saturation = json["knows_saturation"].boolean();
  notes.excerpts = read_excerpts(folder, json["excerpts"], recording);
  return notes;
}

}  // namespace spikefront::run
