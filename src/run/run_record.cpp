#include "run/run_record.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "run/files.hpp"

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
  const auto known =
      std::ranges::find(values_, name, [](auto& named) -> auto& { return named.first; });
  if (known == values_.end()) {
    values_.emplace_back(name, std::move(value));
  } else {
    known->second = std::move(value);
  }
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
  json["warnings"] = record.warnings;
  json["timings"] = as_json(record.timings);
  json["files"] = record.files;
  // A file's name need not be UTF-8, but JSON must.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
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
