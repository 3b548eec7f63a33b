#include "run/base/run_record.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "io/base/json.hpp"
#include "run/base/files.hpp"

namespace spikefront::run {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr const char* program_name = "spikefront";

struct AsJson {
  Json operator()(std::monostate) const { return nullptr; }
  Json operator()(const auto& value) const { return value; }
};

Json as_json(const NamedValues& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = std::visit(AsJson{}, value);
  return object;
}

NamedValues::Value value_from(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (std::ranges::all_of(json, &Json::is_number_integer)) return json.get<std::vector<int>>();
  return json.get<std::vector<double>>();
}

NamedValues values_from(const Json& object) {
  NamedValues values;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    values.set(name, value_from(value));
  }
  return values;
}

RunRecord record_from(const Json& json) {
  RunRecord record;
  json.at("command").get_to(record.command);
  json.at("amplitude_unit").get_to(record.amplitude_unit);
  record.input = values_from(json.at("input"));
  record.settings = values_from(json.at("settings"));
  record.device = values_from(json.at("device"));
  record.counts = values_from(json.at("counts"));
  record.drift = values_from(json.value("drift", Json::object()));
  record.timings = values_from(json.at("timings"));
  for (const Json& verdict : json.value("channel_verdicts", Json::array())) {
    record.channel_verdicts.push_back(verdict.is_null() ? "" : verdict.get<std::string>());
  }
  for (const Json& gap : json.value("gaps", Json::array())) {
    record.gaps.push_back({gap.at("sample"), gap.at("missing")});
  }
  for (const Json& part : json.value("parts", Json::array())) {
    record.parts.push_back(
        {part.at("file").get<std::string>(), part.at("start"), part.at("samples")});
    if (!part.at("missing").is_null())
      record.parts.back().missing = part["missing"].get<std::int64_t>();
  }
  json.at("warnings").get_to(record.warnings);
  json.at("files").get_to(record.files);
  return record;
}

bool is_command(std::string_view name) {
  return !name.empty() && std::ranges::any_of(result_files, [&](const ResultFile& file) {
    return std::ranges::count(file.commands, name) > 0;
  });
}

/// The truth of a simulation is in no `run.json`.
bool can_be_recorded(std::string_view name) {
  const auto* file = std::ranges::find(result_files, name, &ResultFile::name);
  return file != result_files.end() && file->commands.front() != "simulate";
}

}  // namespace

void NamedValues::set(std::string_view name, Value value) {
  const auto known = std::ranges::find(values_, name, &std::pair<std::string, Value>::first);
  if (known == values_.end()) {
    values_.emplace_back(name, std::move(value));
  } else {
    known->second = std::move(value);
  }
}

void NamedValues::erase(std::string_view name) {
  std::erase_if(values_, [&](const auto& named) { return named.first == name; });
}

NamedValues::Value NamedValues::operator[](std::string_view name) const {
  const auto known = std::ranges::find(values_, name, &std::pair<std::string, Value>::first);
  return known == values_.end() ? Value{} : known->second;
}

std::string to_json(const NamedValues::Value& value) {
  return std::visit(AsJson{}, value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_json(const RunRecord& record) {
  Json json;
  json["format_version"] = format_version;
  json["program"] = program_name;
  json["version"] = SPIKEFRONT_VERSION;
  json["command"] = record.command;
  json["input"] = as_json(record.input);
  json["settings"] = as_json(record.settings);
  json["amplitude_unit"] = record.amplitude_unit;
  json["device"] = as_json(record.device);
  json["counts"] = as_json(record.counts);
  for (const std::string& verdict : record.channel_verdicts) {
    json["channel_verdicts"].push_back(verdict.empty() ? Json() : Json(verdict));
  }
  if (record.drift.begin() != record.drift.end()) json["drift"] = as_json(record.drift);
  json["gaps"] = Json::array();
  for (const io::Gap& gap : record.gaps) {
    json["gaps"].push_back({{"sample", gap.sample}, {"missing", gap.missing}});
  }
  for (const io::Part& part : record.parts) {
    json["parts"].push_back({{"file", part.file.string()},
                             {"start", part.start},
                             {"samples", part.samples},
                             {"missing", part.missing ? Json(*part.missing) : Json()}});
  }
  for (const NamedValues& source : record.merged_from)
    json["merged_from"].push_back(as_json(source));
  json["warnings"] = record.warnings;
  json["timings"] = as_json(record.timings);
  json["files"] = record.files;
  // A file's name need not be UTF-8, but JSON must.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

RunRecord read_record(const std::filesystem::path& file) {
  const std::string text = io::internal::read_metadata_text(file);
  // That parser has the limits and the messages, but loses the order of the keys.
  const auto checked = io::internal::Json::parse(text, file);
  if (checked.text_of("program") != program_name) throw io::FileError(file, "is not spikefront's");
  if (checked["format_version"].number() != format_version) {
    checked["format_version"].reject(
        fmt::format("{} for this version of spikefront", format_version));
  }
  try {
    return record_from(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    io::internal::fail(file, "is damaged:{}", reason.substr(reason.find(']') + 1));
  }
}

EarlierRun read_earlier_run(const std::filesystem::path& record_file) {
  constexpr std::uintmax_t max_bytes = std::uintmax_t{64} << 20;
  std::error_code error;
  if (std::filesystem::file_size(record_file, error) > max_bytes || error) return {};

  // The few names are picked up on the way, so that no file, however odd, builds a large tree.
  using Event = Json::parse_event_t;
  std::string key;
  bool ours = false;
  EarlierRun earlier{.files = {std::string(record_name)}};
  const auto pick = [&](int depth, Event event, const Json& value) {
    if (depth == 1 && event == Event::key) {
      key = value.get<std::string>();
      return key == "program" || key == "command" || key == "files";
    }
    if (event == Event::value && value.is_string()) {
      const auto& text = value.get_ref<const std::string&>();
      if (depth == 1 && key == "program") ours = text == program_name;
      if (depth == 1 && key == "command" && is_command(text)) earlier.command = text;
      if (depth == 2 && key == "files" && can_be_recorded(text) &&
          std::ranges::count(earlier.files, text) == 0) {
        earlier.files.push_back(text);
      }
    }
    return depth == 0 ? event != Event::array_start : depth == 1 && event == Event::array_start;
  };
  const Json rest = Json::parse(std::ifstream(record_file), pick, /*allow_exceptions=*/false);
  return ours && rest.is_object() ? earlier : EarlierRun{};
}

}  // namespace spikefront::run
