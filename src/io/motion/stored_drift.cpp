#include "io/motion/stored_drift.hpp"

#include <algorithm>
#include <cmath>
#include <spikefront/io/npy.hpp>

namespace spikefront::io::internal {
namespace {

/// `shape` is empty for the centres of bins.
std::vector<double> read_values(const fs::path& file, const std::vector<std::int64_t>& shape = {}) {
  const NpyArray array = read_npy(file);
  const bool is_plain = array.size() > 0 && array.type.size() == 1 && array.type[0].name.empty();
  if (!is_plain || (shape.empty() ? array.shape.size() != 1 : array.shape != shape))
    fail(file, "needs a number for each {}", shape.empty() ? "bin" : "time and depth");
  std::vector<double> values = array.to_doubles();
  if (!std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e15; }))
    fail(file, "holds a NaN or an infinity");
  if (shape.empty() && !std::ranges::is_sorted(values)) fail(file, "has bins that do not ascend");
  return values;
}

DepthProfile read_profile(const fs::path& file) {
  const NpyArray array = read_npy(file);
  if (array.type != NpyType{{"depth", "<f8"}, {"value", "<f8"}} || array.size() == 0)
    fail(file, "needs a depth and a value for each row");
  const std::vector<double> values = array.to_doubles("value");
  return {array.to_doubles("depth").front(), {values.begin(), values.end()}};
}

}  // namespace

StoredDrift::StoredDrift(const fs::path& folder)
    : files{folder / "spikeinterface_info.json", folder / "temporal_bins_s_seg0.npy",
            folder / "spatial_bins_um.npy", folder / "displacement_seg0.npy"},
      info(Json::read(files[0])) {
  if (info["object"].text() != "Motion") info["object"].reject("\"Motion\"");
  if (info["direction"].text() != "y") info["direction"].reject("\"y\", along the shank");
  if (info["num_segments"].number() != 1)
    info["num_segments"].reject("1, as for a recording whose segments are concatenated");
  drift = {read_values(files[1]), read_values(files[2])};
  drift.displacement = read_values(files[3], {std::ssize(drift.times), std::ssize(drift.depths)});
  if (const auto file = find_file(folder / "depth_profile.npy"))
    drift.profile = read_profile(files.emplace_back(*file));
}

}  // namespace spikefront::io::internal
