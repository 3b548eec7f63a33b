#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "io/formats/mtscomp/inflater.hpp"

namespace spikefront::io::internal {

/// An open archive.
struct Archive {
  const File& file;
  const ArchiveIndex& index;
  std::int64_t start;  ///< The frames in the recording's files before it.
};

enum class Inflating { now, when_read };

/// The chunks of a recording's archives, for any number of threads.
///
/// A chunk that is read whole goes straight to the caller. One that is read in part stays inflated
/// while anybody holds it, or it is among the latest: one for each reading thread, and two more.
class Chunks {
 public:
  struct Chunk;

  /// `first` counts within the archive.
  void read(const Archive& archive, std::int64_t first, std::span<std::byte> out);

  /// Reads will find the chunk inflated for as long as the result lives.
  std::shared_ptr<const Chunk> hold(const Archive& archive, std::size_t chunk, Inflating when);

 private:
  class Turn;

  /// Null if the chunk is not there, and is not `to_keep`.
  std::shared_ptr<Chunk> find(std::int64_t start, bool to_keep);

  std::mutex mutex_;
  std::map<std::int64_t, std::weak_ptr<Chunk>> by_start_;
  std::deque<std::shared_ptr<Chunk>> latest_;
  std::deque<Inflater> inflaters_;  ///< As many as have ever read at once.
  std::vector<Inflater*> idle_;
};

}  // namespace spikefront::io::internal
