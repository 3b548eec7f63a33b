#pragma once

#include <cstdint>
#include <spikefront/io/recording.hpp>
#include <string>
#include <vector>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// How the values of a chunk lie once it is inflated.
struct ChunkCoding {
  Dtype dtype = Dtype::int16;
  int columns = 0;
  bool by_column = false;  ///< Each column is contiguous, and not each frame.
  bool differs_in_time = false;
  bool differs_in_space = false;

  std::int64_t frame_bytes() const { return std::int64_t{columns} * size_of(dtype); }
};

/// The .ch file beside an archive.
struct ArchiveIndex {
  /// Throws `FileError` unless the chunks fill the archive, and each could be of its stated size.
  explicit ArchiveIndex(const File& archive);

  /// Throws `FileError` unless the archive can be read with the recording's layout.
  void require_layout(const Recording& recording, std::int64_t header_bytes) const;

  /// Like "chunk 2 (samples 60000 to 90000)".
  std::string name_of(std::size_t chunk) const;

  fs::path file;
  ChunkCoding coding;
  double sample_rate = 0;
  /// Where each chunk starts, and the last one stops: in frames, and in the archive's bytes.
  std::vector<std::int64_t> bounds;
  std::vector<std::int64_t> offsets;
};

}  // namespace spikefront::io::internal
