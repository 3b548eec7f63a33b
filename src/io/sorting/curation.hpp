#pragma once

#include <string>

#include "io/base/file.hpp"
#include "support/digest.hpp"

namespace spikefront::io::internal {

void add_contents(const File& file, spikefront::detail::Digest& digest);

/// Of the files that phy changes as it saves a sorting.
std::string digest_of_clusters(const fs::path& folder);

/// Whether phy has saved into the folder, or its clusters are not those that its `run.json` knows.
bool is_curated(const fs::path& folder);

}  // namespace spikefront::io::internal
