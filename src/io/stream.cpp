#include "io/stream.hpp"

#include <algorithm>
#include <set>

#include "io/text.hpp"

namespace spikefront::io::internal {
namespace {

constexpr std::string_view json_name = "recording.json";
constexpr int deepest_folder = 8;

/// Lists the files at and below `folder`, following links but entering no folder twice.
void list_files(const fs::path& folder, int depth, std::set<fs::path>& seen,
                std::vector<fs::path>& files) {
  std::error_code error;
  if (depth > deepest_folder || !seen.insert(fs::canonical(folder, error)).second) return;
  const fs::directory_iterator entries(folder, error);
  if (error && depth == 0) fail(folder, "cannot list it: {}", error.message());
  for (const auto& entry : entries) {
    // Hidden files include the "._name.meta" that macOS leaves on shared disks.
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      list_files(entry.path(), depth + 1, seen, files);
    } else {
      files.push_back(entry.path());
    }
  }
}

/// The streams of the structure.oebin above `path` whose binary is `path` or lies below it.
std::vector<Stream> openephys_streams_within(const fs::path& path) {
  fs::path folder = path;
  for (int level = 0; level < 3; ++level) {
    folder = folder.parent_path();
    std::error_code ignored;
    if (!fs::is_directory(folder / "continuous", ignored)) continue;
    const auto oebin = find_file(folder / "structure.oebin");
    if (!oebin) continue;
    auto streams = openephys_streams(*oebin);
    std::erase_if(streams, [&](const Stream& stream) {
      return std::ranges::mismatch(path, stream.binary).in1 != path.end();
    });
    return streams;
  }
  return {};
}

/// A damaged structure.oebin stands as one stream that cannot be described.
std::vector<Stream> openephys_streams_or_damage(const fs::path& oebin) {
  try {
    return openephys_streams(oebin);
  } catch (const FileError& error) {
    const fs::path folder = oebin.parent_path();
    return {{folder.filename().string(), folder, oebin, [error]() -> Description { throw error; }}};
  }
}

[[noreturn]] void explain_empty_folder(const fs::path& folder, const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    const std::string extension = extension_of(file);
    if (extension == ".continuous" || extension == ".nwb") {
      fail(folder, "holds {} files, but only the binary format of Open Ephys is read", extension);
    }
    if (extension == ".bin" || extension == ".dat" || extension == ".raw") {
      fail(folder,
           "has no recording.json, SpikeGLX .meta or Open Ephys structure.oebin; to open {} "
           "as a raw file, name it and pass --columns and --rate",
           file.lexically_relative(folder).string());
    }
  }
  fail(folder,
       "holds no recording: no recording.json, SpikeGLX .meta or Open Ephys structure.oebin");
}

std::vector<Stream> streams_in_folder(const fs::path& folder, const OpenOptions& options) {
  const auto json = find_file(folder / json_name);
  if (json && options.stream.empty()) return {json_stream(*json)};

  std::set<fs::path> seen;
  std::vector<fs::path> files;
  list_files(folder, 0, seen, files);
  std::ranges::sort(files);
  std::vector<Stream> streams;
  std::vector<Stream> described_by_json;
  for (const fs::path& file : files) {
    if (extension_of(file) == ".meta") {
      streams.push_back(spikeglx_stream(file));
    } else if (extension_of(file) == ".oebin") {
      std::ranges::move(openephys_streams_or_damage(file), std::back_inserter(streams));
    } else if (lowercase(file.filename().string()) == json_name) {
      described_by_json.push_back(json_stream(file));
    }
  }
  if (streams.empty()) streams = openephys_streams_within(folder);
  // Last, so that results written into a recording's folder do not make that folder ambiguous.
  if (streams.empty()) streams = std::move(described_by_json);
  if (streams.empty()) explain_empty_folder(folder, files);
  return streams;
}

std::vector<Stream> streams_of_binary(const fs::path& file, bool has_raw_flags) {
  if (const auto meta = find_file(fs::path(file).replace_extension(".meta"))) {
    Stream stream = spikeglx_stream(*meta);
    if (stream.binary == file) return {std::move(stream)};
  }
  if (auto streams = openephys_streams_within(file); !streams.empty()) return streams;
  if (const auto json = find_file(file.parent_path() / json_name); json && !has_raw_flags) {
    Stream stream = json_stream(*json);
    std::error_code ignored;
    if (fs::equivalent(stream.describe().recording.file, file, ignored)) return {std::move(stream)};
  }
  return {};
}

/// A stream as described, or why it cannot be.
struct Candidate {
  std::string label;  ///< Its location, relative to what was opened.
  std::optional<Description> description;
  std::string problem;

  Candidate(const Stream& stream, const fs::path& root)
      : label(stream.location.lexically_relative(root).string()) {
    try {
      description = stream.describe();
    } catch (const FileError& error) {
      problem = error.what();
    }
  }

  bool has_spikes() const {
    return description && description->recording.sample_rate >= lowest_spike_rate &&
           std::ranges::count(description->recording.columns, Kind::neural, &Column::kind) > 0;
  }

  bool has_binary() const { return description && find_file(description->recording.file); }

  std::string summary() const {
    if (!description) return fmt::format("{} (cannot be read: {})", label, problem);
    const Recording& recording = description->recording;
    return fmt::format("{} ({} columns, {} neural, {:.0f} Hz{})", label, recording.column_count(),
                       std::ranges::count(recording.columns, Kind::neural, &Column::kind),
                       recording.sample_rate, has_binary() ? "" : ", binary missing");
  }
};

std::string list_streams(const std::vector<Stream>& streams, const fs::path& root) {
  std::string text;
  for (const Stream& stream : streams) text += "\n  " + Candidate(stream, root).summary();
  return text;
}

/// The one stream that can hold spikes.
Description choose_by_content(const std::vector<Stream>& streams, const fs::path& root) {
  if (streams.size() == 1) return streams[0].describe();
  std::vector<Candidate> spiking;
  std::vector<std::string> passed_over;
  for (const Stream& stream : streams) {
    Candidate candidate(stream, root);
    if (!candidate.description || (candidate.has_spikes() && !candidate.has_binary())) {
      passed_over.push_back("passed over the stream " + candidate.summary());
    }
    if (candidate.has_spikes()) spiking.push_back(std::move(candidate));
  }
  if (spiking.size() > 1) std::erase_if(spiking, [](const auto& c) { return !c.has_binary(); });
  if (spiking.size() != 1) {
    throw std::invalid_argument(
        fmt::format("{} holds {} streams; pick one with --stream NAME, or a unique part of it:{}",
                    root.string(), streams.size(), list_streams(streams, root)));
  }
  Description description = std::move(*spiking[0].description);
  std::ranges::move(passed_over, std::back_inserter(description.recording.warnings));
  return description;
}

Description choose_by_name(const std::vector<Stream>& streams, const fs::path& root,
                           const std::string& name) {
  enum class Match { whole_name, whole_folders, part_of_name, part_of_location };
  std::string wanted = lowercase(name);
  if (wanted.size() > 1 && wanted.ends_with('/')) wanted.pop_back();
  const auto matches = [&](const Stream& stream, Match match) {
    const std::string location = lowercase(stream.location.lexically_relative(root).string());
    if (match == Match::whole_name) return lowercase(stream.name) == wanted;
    if (match == Match::part_of_name) return contains(lowercase(stream.name), wanted);
    if (match == Match::part_of_location) return contains(location, wanted);
    return contains(fmt::format("/{}/", location), fmt::format("/{}/", wanted));
  };
  for (const Match match :
       {Match::whole_name, Match::whole_folders, Match::part_of_name, Match::part_of_location}) {
    std::vector<Stream> found;
    std::ranges::copy_if(streams, std::back_inserter(found),
                         [&](const Stream& stream) { return matches(stream, match); });
    if (found.empty()) continue;
    if (found.size() == 1 || match == Match::whole_folders) return choose_by_content(found, root);
    throw std::invalid_argument(
        fmt::format("--stream {} fits {} streams of {}; give more of one:{}", name, found.size(),
                    root.string(), list_streams(found, root)));
  }
  throw std::invalid_argument(fmt::format("--stream {} fits no stream of {}, which has:{}", name,
                                          root.string(), list_streams(streams, root)));
}

Description choose(const std::vector<Stream>& streams, const fs::path& root,
                   const OpenOptions& options) {
  return options.stream.empty() ? choose_by_content(streams, root)
                                : choose_by_name(streams, root, options.stream);
}

}  // namespace

std::optional<Description> describe_path(const fs::path& path, const OpenOptions& options,
                                         std::vector<std::string>& warnings) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    fail(path, "{}", error ? error.message() : "no such file or folder");
  }
  if (fs::is_directory(path, error)) return choose(streams_in_folder(path, options), path, options);

  const fs::path folder = path.parent_path();
  const std::string extension = extension_of(path);
  if (extension == ".json") return choose({json_stream(path)}, folder, options);
  if (extension == ".meta") return choose({spikeglx_stream(path)}, folder, options);
  if (extension == ".oebin") return choose(openephys_streams(path), folder, options);
  if (extension == ".cbin") fail(path, "is compressed; expand it with mtscomp's mtsdecomp first");

  const bool has_raw_flags = options.columns && options.sample_rate;
  try {
    const auto streams = streams_of_binary(path, has_raw_flags);
    if (!streams.empty()) return choose(streams, folder, options);
  } catch (const FileError& damage) {
    if (!has_raw_flags) throw;
    warnings.push_back(fmt::format("opened as a raw file, ignoring {}", damage.what()));
  }
  return std::nullopt;
}

}  // namespace spikefront::io::internal
