#include <algorithm>
#include <spikefront/io/npy.hpp>
#include <spikefront/io/sorting.hpp>
#include <unordered_map>

#include "io/base/file.hpp"
#include "io/parse/npy_header.hpp"

namespace spikefront::io {

using namespace internal;

namespace {

/// Both lists as 64-bit integers, the order, and the result.
constexpr double peak_bytes_per_spike = 36;

std::vector<std::int64_t> read_integers(const fs::path& file) {
  const NpyHeader header = read_npy_header(File(file));
  const char kind = parse_npy_scalar(header.type[0].type)->kind;
  if (header.type.size() != 1 || !header.type[0].name.empty() || (kind != 'i' && kind != 'u')) {
    fail(file, "holds {}, but a sorting's times (in samples) and ids must be integers",
         header.type[0].name.empty() ? "values of type " + header.type[0].type : "records");
  }
  const auto& shape = header.shape;
  if (shape.empty() || shape.size() > 2 || (shape.size() == 2 && shape[0] > 1 && shape[1] != 1)) {
    fail(file, "must have the shape (N,) or (N, 1)");
  }
  if (header.data_bytes <= File(file).size()) {
    require_memory(file, peak_bytes_per_spike * static_cast<double>(shape[0]));
  }
  return read_npy(file).to_integers();
}

std::vector<fs::path> find_files(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    fail(path, "{}; --sorting takes the phy or Kilosort folder that holds spike_times.npy",
         fs::exists(path, ignored) ? "is not a folder" : "no such folder");
  }
  const auto times = find_file(path / "spike_times.npy");
  if (!times) fail(path, "has no spike_times.npy; --sorting takes the folder that holds it");
  auto ids = find_file(path / "spike_clusters.npy");
  if (!ids) ids = find_file(path / "spike_templates.npy");
  if (!ids) fail(path, "has neither spike_clusters.npy nor spike_templates.npy");
  return {*times, *ids};
}

/// Fills `unit_ids`, and returns each id's place there.
std::unordered_map<std::int64_t, std::int32_t> number_units(const std::vector<std::int64_t>& ids,
                                                            std::vector<std::int64_t>& unit_ids) {
  std::unordered_map<std::int64_t, std::int32_t> labels;
  for (const std::int64_t id : ids) {
    if (id >= 0 && labels.try_emplace(id).second) unit_ids.push_back(id);
  }
  std::ranges::sort(unit_ids);
  for (std::int32_t label = 0; label < std::ssize(unit_ids); ++label) {
    labels[unit_ids[label]] = label;
  }
  return labels;
}

}  // namespace

Sorting read_sorting(const std::filesystem::path& folder, std::int64_t recording_samples) {
  Sorting sorting;
  sorting.files = find_files(folder);
  const auto times = read_integers(sorting.files[0]);
  const auto ids = read_integers(sorting.files[1]);
  if (times.size() != ids.size()) {
    fail(folder, "{} has {} spikes, but {} has {}", sorting.files[0].filename().string(),
         times.size(), sorting.files[1].filename().string(), ids.size());
  }

  std::vector<std::size_t> order;
  order.reserve(times.size());
  for (std::size_t spike = 0; spike < times.size(); ++spike) {
    if (ids[spike] < 0) {
      ++sorting.skipped_negative;
    } else if (times[spike] < 0 || times[spike] >= recording_samples) {
      ++sorting.skipped_outside;
    } else {
      order.push_back(spike);
    }
  }
  const auto by_time = [&](std::size_t a, std::size_t b) {
    return std::pair(times[a], a) < std::pair(times[b], b);
  };
  if (!std::ranges::is_sorted(order, by_time)) std::ranges::sort(order, by_time);

  const auto labels = number_units(ids, sorting.unit_ids);
  sorting.samples.reserve(order.size());
  sorting.labels.reserve(order.size());
  for (const std::size_t spike : order) {
    sorting.samples.push_back(times[spike]);
    sorting.labels.push_back(labels.at(ids[spike]));
  }

  if (sorting.skipped_negative > 0) {
    sorting.warnings.push_back(fmt::format("skipped {} of the sorting's spikes for a negative id",
                                           sorting.skipped_negative));
  }
  if (sorting.skipped_outside > 0) {
    sorting.warnings.push_back(fmt::format(
        "skipped {} of the sorting's spikes for lying outside the recording's {} samples",
        sorting.skipped_outside, recording_samples));
  }
  return sorting;
}

}  // namespace spikefront::io
