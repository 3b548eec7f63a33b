#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <spikefront/core/traces.hpp>
#include <spikefront/io/recording.hpp>
#include <vector>

#include "io/formats/mtscomp/chunks.hpp"

namespace spikefront::io::internal {

/// The bytes of a recording's frames, from whichever files hold them. Any thread may read.
class StoredFrames {
 public:
  explicit StoredFrames(const Recording& recording);

  const Recording& recording() const { return recording_; }

  /// Throws `std::invalid_argument` unless the frames lie within the recording.
  void require_within(std::int64_t first, std::int64_t count) const;

  /// Fills `out` with whole frames from `first` on.
  void read(std::int64_t first, std::span<std::byte> out) const;

  /// The most frames that are compressed together; 0 if no file is an archive.
  std::int64_t chunk_frames() const { return chunk_frames_; }

  /// The compressed chunks that hold any of the frames.
  std::vector<SampleRange> chunks_of(SampleRange frames) const;

  /// One of those is inflated only once for as long as the result lives.
  std::shared_ptr<const void> hold(SampleRange chunk, Inflating when) const;

 private:
  struct OpenPart;

  std::size_t part_with(std::int64_t frame) const;

  /// Keeps the last few open, so that thousands of parts need few descriptors.
  std::shared_ptr<const OpenPart> open(std::size_t part) const;

  Recording recording_;
  std::vector<Part> parts_;
  std::vector<std::int64_t> stored_before_{0};  ///< For each part, skipped frames included.
  std::int64_t chunk_frames_ = 0;
  mutable Chunks chunks_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<std::size_t, std::shared_ptr<const OpenPart>>> open_parts_;
};

}  // namespace spikefront::io::internal
