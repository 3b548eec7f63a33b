#include "io/frames/stored_frames.hpp"

#include <algorithm>
#include <optional>

#include "io/formats/mtscomp/names.hpp"
#include "io/open/stream.hpp"

namespace spikefront::io::internal {

namespace {

/// The number that the file's first frame has, or would have were it not skipped.
std::int64_t origin_of(const Part& part) { return part.start - part.skipped; }

}  // namespace

struct StoredFrames::OpenPart {
  File file;
  std::optional<ArchiveIndex> index;

  OpenPart(const Recording& recording, const Part& part) : file(part.file) {
    if (!is_archive(part.file)) return;
    index.emplace(file).require_layout(recording, part.header_bytes);
    if (const std::int64_t needed = part.skipped + part.samples; index->bounds.back() < needed) {
      fail(part.file, "holds {} samples, where {} are needed", index->bounds.back(), needed);
    }
  }
};

StoredFrames::StoredFrames(const Recording& recording)
    : recording_(recording), parts_(parts_of(recording)) {
  // A file that cannot be opened is an error now, and not hours into a run.
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const auto opened = open(part);
    if (opened->index) chunk_frames_ = std::max(chunk_frames_, opened->index->bounds[1]);
    stored_before_.push_back(stored_before_.back() + parts_[part].skipped + parts_[part].samples);
  }
}

void StoredFrames::require_within(std::int64_t first, std::int64_t count) const {
  detail::require(first >= 0 && count >= 0 && count <= recording_.samples - first,
                  "{} frames from frame {} do not lie within the recording's {}", count, first,
                  recording_.samples);
}

void StoredFrames::read(std::int64_t first, std::span<std::byte> out) const {
  const std::int64_t frame_bytes = recording_.frame_bytes();
  if (!out.empty()) require_within(first, std::ssize(out) / frame_bytes);
  while (!out.empty()) {
    const std::size_t number = part_with(first);
    const Part& part = parts_[number];
    const std::int64_t within = first - origin_of(part);
    const std::int64_t count =
        std::min(std::ssize(out) / frame_bytes, part.start + part.samples - first);
    const std::span piece = out.first(count * frame_bytes);
    if (const auto opened = open(number); opened->index) {
      chunks_.read({opened->file, *opened->index, stored_before_[number]}, within, piece);
    } else {
      opened->file.read(part.header_bytes + within * frame_bytes, piece);
    }
    first += count;
    out = out.subspan(piece.size());
  }
}

std::vector<SampleRange> StoredFrames::chunks_of(SampleRange frames) const {
  frames = frames.within({0, recording_.samples});
  std::vector<SampleRange> chunks;
  while (chunk_frames_ > 0 && !frames.empty()) {
    const std::size_t number = part_with(frames.start);
    const Part& part = parts_[number];
    const std::int64_t origin = origin_of(part);
    SampleRange chunk{part.start, part.start + part.samples};
    if (const auto opened = open(number); opened->index) {
      const auto bound = std::ranges::upper_bound(opened->index->bounds, frames.start - origin);
      chunk = SampleRange{origin + bound[-1], origin + *bound}.within(chunk);
      chunks.push_back(chunk);
    }
    frames.start = frames.clamp(chunk.stop);
  }
  return chunks;
}

std::shared_ptr<const void> StoredFrames::hold(SampleRange chunk, Inflating when) const {
  const std::size_t number = part_with(chunk.start);
  const auto opened = open(number);
  const ArchiveIndex& index = opened->index.value();
  const auto bound =
      std::ranges::upper_bound(index.bounds, chunk.start - origin_of(parts_[number])) - 1;
  return chunks_.hold({opened->file, index, stored_before_[number]}, bound - index.bounds.begin(),
                      when);
}

std::size_t StoredFrames::part_with(std::int64_t frame) const {
  return std::ranges::upper_bound(parts_, frame, {}, &Part::start) - parts_.begin() - 1;
}

std::shared_ptr<const StoredFrames::OpenPart> StoredFrames::open(std::size_t part) const {
  constexpr std::size_t most_open = 8;
  const std::scoped_lock lock(mutex_);
  for (const auto& [number, opened] : open_parts_) {
    if (number == part) return opened;
  }
  if (open_parts_.size() == most_open) open_parts_.pop_front();
  return open_parts_.emplace_back(part, std::make_shared<OpenPart>(recording_, parts_[part]))
      .second;
}

}  // namespace spikefront::io::internal
