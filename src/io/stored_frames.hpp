#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <spikefront/io/recording.hpp>
#include <vector>

#include "io/file.hpp"

namespace spikefront::io::internal {

/// The bytes of a recording's frames, from whichever files hold them. Any thread may read.
class StoredFrames {
 public:
  explicit StoredFrames(const Recording& recording);

  /// Fills `out` with whole frames from `first` on, which must lie within the recording.
  void read(std::int64_t first, std::span<std::byte> out) const;

 private:
  /// Keeps the last few open, so that thousands of parts need few descriptors.
  std::shared_ptr<const File> open(std::size_t part) const;

  std::vector<Part> parts_;
  std::int64_t frame_bytes_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<std::size_t, std::shared_ptr<const File>>> open_files_;
};

}  // namespace spikefront::io::internal
