#pragma once

// `run.json`, which says what a run did and which files it wrote.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "io/base/json.hpp"

namespace spikefront::run {

using RunRecord = nlohmann::ordered_json;
using StoredJson = io::internal::Json;

/// JSON keeps whole numbers up to here.
inline constexpr std::int64_t largest_count = std::int64_t{1} << 53;

/// With every key in its place. Those that stay null are not written.
RunRecord new_record(std::string_view command);

void write_json(const std::filesystem::path& file, const RunRecord& json, int indent);

/// Refuses a file of ours whose `format_version` is not 1.
void check_version(const StoredJson& json);

/// Of any version. Throws `io::FileError` for one that is not ours.
StoredJson read_record(const std::filesystem::path& folder);

/// `run.json`, and those of its `files` that this library writes.
std::vector<std::string> files_in(const StoredJson& record);

}  // namespace spikefront::run
