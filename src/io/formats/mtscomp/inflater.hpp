#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "io/formats/mtscomp/index.hpp"

namespace spikefront::io::internal {

/// Turns the chunks of archives into frames, for one thread at a time. It keeps its memory from one
/// chunk to the next, because threads that map fresh pages hold each other up.
class Inflater {
 public:
  /// Fills `out`, which has the size of the chunk's frames. Throws `FileError` for a damaged chunk.
  void inflate(const File& archive, const ArchiveIndex& index, std::size_t chunk,
               std::span<std::byte> out);

 private:
  std::unique_ptr<std::byte[]> coded_;
  std::size_t capacity_ = 0;
};

}  // namespace spikefront::io::internal
