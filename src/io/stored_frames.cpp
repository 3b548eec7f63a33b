#include "io/stored_frames.hpp"

#include <algorithm>

#include "io/join/parts.hpp"

namespace spikefront::io::internal {

StoredFrames::StoredFrames(const Recording& recording)
    : parts_(parts_of(recording)), frame_bytes_(recording.frame_bytes()) {
  // A file that cannot be opened is an error now, and not hours into a run.
  for (std::size_t part = 0; part < parts_.size(); ++part) open(part);
}

void StoredFrames::read(std::int64_t first, std::span<std::byte> out) const {
  while (!out.empty()) {
    const auto part = std::ranges::upper_bound(parts_, first, {}, &Part::start) - 1;
    const std::int64_t within = first - part->start;
    const std::int64_t count = std::min(std::ssize(out) / frame_bytes_, part->samples - within);
    open(part - parts_.begin())
        ->read(part->header_bytes + within * frame_bytes_, out.first(count * frame_bytes_));
    first += count;
    out = out.subspan(count * frame_bytes_);
  }
}

std::shared_ptr<const File> StoredFrames::open(std::size_t part) const {
  constexpr std::size_t most_open = 8;
  const std::scoped_lock lock(mutex_);
  for (const auto& [index, file] : open_files_) {
    if (index == part) return file;
  }
  if (open_files_.size() == most_open) open_files_.pop_front();
  return open_files_.emplace_back(part, std::make_shared<File>(parts_[part].file)).second;
}

}  // namespace spikefront::io::internal
