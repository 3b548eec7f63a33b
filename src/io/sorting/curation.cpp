#include "io/sorting/curation.hpp"

#include <algorithm>

#include "io/base/json.hpp"
#include "support/digest.hpp"

namespace spikefront::io::internal {

std::string digest_of_clusters(const fs::path& folder) {
  spikefront::detail::Digest digest;
  for (const char* name : {"spike_clusters.npy", "cluster_group.tsv"}) {
    if (const auto file = find_file(folder / name)) add_contents(File(*file), digest);
  }
  return digest.text();
}

bool is_curated(const fs::path& folder) {
  if (find_file(folder / "cluster_info.tsv")) return true;
  if (!find_file(folder / "spike_clusters.npy") || !find_file(folder / "run.json")) return false;
  const std::string known = Json::read(folder / "run.json").text_of("clusters_digest");
  return !known.empty() && known != digest_of_clusters(folder);
}

void add_contents(const File& file, spikefront::detail::Digest& digest) {
  constexpr std::int64_t step = 1 << 20;
  for (std::int64_t done = 0, size = file.size(); done < size; done += step)
    digest.add(file.read_string(done, std::min(step, size - done)));
}

}  // namespace spikefront::io::internal
