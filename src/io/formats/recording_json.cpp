#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <spikefront/io/recording.hpp>
#include <sstream>

#include "io/base/json.hpp"
#include "io/base/text.hpp"
#include "io/formats/mtscomp/names.hpp"
#include "io/open/stream.hpp"

namespace spikefront::io {

using namespace internal;

namespace {

using Written = nlohmann::ordered_json;

/// A whole number is written without a decimal point.
Written number(double value) {
  const bool is_whole = value == std::floor(value) && std::abs(value) <= largest_count;
  return is_whole ? Written(static_cast<std::int64_t>(value)) : Written(value);
}

constexpr std::string_view uri_scheme = "file:";

/// JSON holds only Unicode, so a path in another encoding is written as a URI of its bytes.
std::string write_path(const fs::path& path) {
  if (is_utf8(path.native())) return path.string();
  std::string uri(uri_scheme);
  for (const unsigned char byte : path.native()) {
    uri += byte > '~' || byte == '%' ? fmt::format("%{:02X}", byte)
                                     : std::string(1, static_cast<char>(byte));
  }
  return uri;
}

/// The inverse of `write_path`. Any other text is a path as it stands.
fs::path read_path(const std::string& text) {
  std::string bytes;
  for (std::size_t at = uri_scheme.size(); at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16);
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return !is_utf8(bytes) && write_path(bytes) == text ? bytes : text;
}

Written write_column(const Column& column, std::size_t index) {
  const auto& position = column.position;
  Written entry{{"column", index},
                {"kind", to_string(column.kind)},
                {"good", column.good},
                {"gain", number(column.gain)},
                {"unit", to_string(column.unit)},
                {"x", position ? number(position->x) : Written()},
                {"y", position ? number(position->y) : Written()},
                {"shank", column.shank},
                {"delay", column.delay ? number(*column.delay) : Written()}};
  if (position && position->z != 0) entry["z"] = number(position->z);
  if (!column.name.empty()) entry["name"] = column.name;
  return entry;
}

Written write_part(const Part& part) {
  return {{"file", write_path(part.file)},
          {"start", part.start},
          {"samples", part.samples},
          {"header_bytes", part.header_bytes},
          {"missing", part.missing ? Written(*part.missing) : Written()},
          {"skipped", part.skipped}};
}

/// Indented, but with one line for each object in a list, so that people can read and edit the
/// file. Bytes that are not UTF-8 become U+FFFD.
std::string lay_out(const Written& root) {
  std::istringstream lines(root.dump(2, ' ', false, Written::error_handler_t::replace));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const bool continues_object = line.starts_with("      ") || line.starts_with("    }");
    if (continues_object) {
      text.pop_back();
      if (text.back() == ',') text += ' ';
    }
    text += continues_object ? trim(line) : line;
    text += '\n';
  }
  return text;
}

/// The one of `choices` that a value names.
auto to_choice(const Json& value, const auto& choices) {
  const std::string name = lowercase(trim(value.text()));
  std::vector<std::string_view> names;
  for (const auto choice : choices) {
    if (name == lowercase(to_string(choice))) return choice;
    names.push_back(to_string(choice));
  }
  value.reject(fmt::format("one of {}", fmt::join(names, ", ")));
}

/// The one of `choices` that a member names, or the first if there is no such member.
template <class Enum>
Enum read_choice(const Json& object, const std::string& key, std::initializer_list<Enum> choices) {
  return object.has(key) ? to_choice(object[key], choices) : *choices.begin();
}

/// Older files say it with `preprocessed` alone, and name another program's reference apart.
std::vector<Step> read_steps(const Json& root) {
  std::set<Step> steps;
  const bool is_preprocessed = root.has("preprocessed") && root["preprocessed"].boolean();
  if (root.has("steps")) {
    for (const Json& name : root["steps"].elements()) steps.insert(to_choice(name, all_steps));
  }
  if (steps.empty() && is_preprocessed) steps = {Step::filter, Step::reference};
  if (!root.text_of("referenced_by").empty()) steps.insert(Step::reference);
  return {steps.begin(), steps.end()};
}

Column read_column(const Json& entry) {
  Column column;
  column.kind = read_choice(entry, "kind", {Kind::neural, Kind::sync, Kind::other});
  if (entry.has("good")) column.good = entry["good"].boolean();
  if (entry.has("gain")) {
    column.gain = entry["gain"].number();
    if (column.gain == 0) entry["gain"].reject("a number other than 0");
    column.unit = read_choice(entry, "unit", {Unit::counts, Unit::microvolts, Unit::volts});
    if (column.kind == Kind::neural && column.unit == Unit::volts) {
      entry["unit"].reject("uV or counts on a neural column");
    }
    if (column.kind == Kind::neural && !entry.has("unit")) column.unit = Unit::microvolts;
  }
  if (entry.has("x") || entry.has("y")) {
    column.position = Position{entry["x"].number(), entry["y"].number(),
                               entry.has("z") ? entry["z"].number() : 0};
  }
  if (entry.has("shank")) column.shank = static_cast<int>(entry["shank"].integer(0, max_channels));
  column.name = entry.text_of("name");
  if (entry.has("delay")) {
    column.delay = entry["delay"].number();
    if (std::abs(*column.delay) > 1) entry["delay"].reject("from -1 to 1, in samples");
  }
  return column;
}

std::vector<Column> read_columns(const Json& list) {
  const auto entries = list.elements();
  const auto count = std::ssize(entries);
  if (count < 1 || count > max_channels) {
    list.reject(fmt::format("a list of 1 to {} columns", max_channels));
  }
  std::vector<Column> columns(count);
  std::vector<bool> named(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const Json& entry = entries[i];
    const std::int64_t index = entry.has("column") ? entry["column"].integer(0, count - 1) : i;
    if (named[index]) entry["column"].reject("a column that no other entry names");
    named[index] = true;
    columns[index] = read_column(entry);
  }
  return columns;
}

fs::path read_binary_path(const Json& value, const fs::path& json_file) {
  if (value.text().empty()) value.reject("the path of the binary");
  return absolute_path(json_file.parent_path() / read_path(value.text()));
}

void read_parts(const Json& root, const fs::path& json_file, Recording& recording) {
  std::int64_t start = 0;
  for (const Json& entry : root["parts"].elements()) {
    Part part{read_binary_path(entry["file"], json_file), start,
              entry["samples"].integer(1, largest_count - start)};
    if (entry.has("start") && entry["start"].integer(0, largest_count) != start) {
      entry["start"].reject(fmt::format("{}, where the parts before it end", start));
    }
    if (entry.has("header_bytes")) {
      part.header_bytes = entry["header_bytes"].integer(0, largest_count);
    }
    if (entry.has("missing")) {
      part.missing = entry["missing"].integer(-2 * largest_count, largest_count);
    }
    if (entry.has("skipped") && start > 0)
      part.skipped = entry["skipped"].integer(0, largest_count);
    start += part.samples;
    recording.parts.push_back(std::move(part));
  }
  if (recording.parts.size() < 2) root["parts"].reject("a list of two files or more");
  const Part& first = recording.parts[0];
  if (root.has("file") && recording.file != first.file) root["file"].reject("the first part's");
  if (root.has("header_bytes") && recording.header_bytes != first.header_bytes) {
    root["header_bytes"].reject("the first part's");
  }
  if (root.has("samples") && recording.samples != start) {
    root["samples"].reject(fmt::format("{}, the sum of the parts", start));
  }
  recording.file = first.file;
  recording.header_bytes = first.header_bytes;
  recording.samples = start;
}

Description describe_json(const Json& root, const fs::path& json_file) {
  const bool has_parts = root.has("parts");
  if (root.has("format_version")) {
    const Json version = root["format_version"];
    if (version.number() != 2 && version.number() != 3 && (version.number() != 1 || has_parts)) {
      version.reject(has_parts ? "2 or 3 with parts" : "1, 2 or 3 for this version of spikefront");
    }
  }
  if (!root.has("channels") && !root.has("file")) {
    fail(json_file, "does not describe a recording: it has no \"file\" and \"channels\"{}",
         root.has("probes") || root.has("chanMap")
             ? fmt::format(". A probe goes after {}", "probe"_option)
             : "");
  }
  Description description;
  Recording& recording = description.recording;
  recording.format =
      read_choice(root, "format", {Format::raw, Format::spikeglx, Format::openephys});
  if (!has_parts || root.has("file")) recording.file = read_binary_path(root["file"], json_file);
  recording.sample_rate = root["sample_rate"].number();
  if (recording.sample_rate <= 0) root["sample_rate"].reject("positive");
  if (root.has("samples")) description.stated_samples = root["samples"].integer(0, largest_count);
  recording.samples = description.stated_samples.value_or(0);
  recording.dtype = read_choice(
      root, "dtype", {Dtype::int16, Dtype::uint16, Dtype::int32, Dtype::float32, Dtype::float64});
  description.states_header = root.has("header_bytes");
  if (description.states_header) {
    recording.header_bytes = root["header_bytes"].integer(0, largest_count);
  }
  if (has_parts) read_parts(root, json_file, recording);
  recording.steps = read_steps(root);
  if (root.has("first_sample")) {
    recording.first_sample = root["first_sample"].integer(-largest_count, largest_count);
  }
  recording.lf_band = root.has("lf_band") && root["lf_band"].boolean();
  recording.neuropixels = root.has("neuropixels") && root["neuropixels"].boolean();
  if (root.has("rail")) {
    recording.rail = root["rail"].number();
    if (*recording.rail <= 0) root["rail"].reject("positive, in stored counts");
  }
  if (root.has("missed_bit"))
    recording.missed_bit = static_cast<int>(root["missed_bit"].integer(0, 14));
  for (const Json& gap : root.has("gaps") ? root["gaps"].elements() : std::vector<Json>{}) {
    recording.gaps.push_back({gap["sample"].integer(0, largest_count),
                              gap["missing"].integer(-largest_count, largest_count)});
  }
  recording.columns = read_columns(root["channels"]);
  recording.metadata_files = {json_file};
  return description;
}

}  // namespace

std::string to_json(const Recording& recording) {
  Written root{{"format_version", recording.has_applied(Step::drift) ? 3 : 2},
               {"format", to_string(recording.format)},
               {"file", write_path(recording.file)},
               {"sample_rate", number(recording.sample_rate)},
               {"samples", recording.samples},
               {"dtype", to_string(recording.dtype)},
               {"header_bytes", recording.header_bytes},
               {"preprocessed", recording.has_applied(Step::filter)},
               {"steps", decltype(root)::array()}};
  for (const Step step : all_steps) {
    if (recording.has_applied(step)) root["steps"].push_back(to_string(step));
  }
  if (recording.first_sample != 0) root["first_sample"] = recording.first_sample;
  if (recording.lf_band) root["lf_band"] = true;
  if (recording.neuropixels) root["neuropixels"] = true;
  if (recording.rail) root["rail"] = number(*recording.rail);
  if (recording.missed_bit) root["missed_bit"] = *recording.missed_bit;
  for (const auto [sample, missing] : recording.gaps)
    root["gaps"].push_back({{"sample", sample}, {"missing", missing}});
  if (!recording.parts.empty()) {
    for (const Part& part : parts_of(recording)) root["parts"].push_back(write_part(part));
  }
  Written& channels = root["channels"] = Written::array();
  for (const Column& column : recording.columns) {
    channels.push_back(write_column(column, channels.size()));
  }
  return lay_out(root);
}

Recording recording_from_json(std::string_view text, const std::filesystem::path& json_file) {
  return describe_json(Json::parse(text, json_file), json_file).recording;
}

Stream internal::json_stream(const fs::path& json_file) {
  const fs::path folder = json_file.parent_path();
  return {.name = folder.filename().string(), .location = folder, .describe = [json_file] {
            Description description = describe_json(Json::read(json_file), json_file);
            Recording& recording = description.recording;
            recording.file = binary_or_archive(recording.file);
            for (Part& part : recording.parts) part.file = binary_or_archive(part.file);
            return description;
          }};
}

}  // namespace spikefront::io
