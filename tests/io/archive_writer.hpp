#pragma once

#include <fmt/ranges.h>
#include <libdeflate.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace spikefront::io::test {

/// The two files that mtscomp writes with `chunk_order="C"` and no differences.
struct ArchiveFiles {
  std::string cbin;
  std::string ch;
  std::vector<std::size_t> offsets{0};

  ArchiveFiles(const std::vector<std::int16_t>& values, std::size_t columns,
               std::size_t chunk_frames) {
    libdeflate_compressor* const zlib = libdeflate_alloc_compressor(1);
    std::vector<std::size_t> bounds{0};
    while (bounds.back() * columns < values.size()) {
      const std::size_t first = bounds.back() * columns;
      const std::size_t count = std::min(chunk_frames * columns, values.size() - first);
      std::string packed(libdeflate_zlib_compress_bound(zlib, 2 * count), '\0');
      packed.resize(
          libdeflate_zlib_compress(zlib, &values[first], 2 * count, packed.data(), packed.size()));
      cbin += packed;
      offsets.push_back(cbin.size());
      bounds.push_back((first + count) / columns);
    }
    libdeflate_free_compressor(zlib);
    ch = fmt::format(R"({{"algorithm": "zlib", "dtype": "int16", "n_channels": {},
        "sample_rate": 30000.0, "chunk_order": "C", "do_time_diff": false,
        "do_spatial_diff": false, "chunk_bounds": {}, "chunk_offsets": {}}})",
                     columns, bounds, offsets);
  }

  /// The .cbin, with these chunks damaged.
  std::string damaged(const std::vector<int>& chunks) const {
    std::string bytes = cbin;
    for (const int chunk : chunks) ++bytes[(offsets[chunk] + offsets[chunk + 1]) / 2];
    return bytes;
  }
};

}  // namespace spikefront::io::test
