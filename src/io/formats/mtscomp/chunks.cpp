#include "io/formats/mtscomp/chunks.hpp"

#include <algorithm>

#include "support/huge_pages.hpp"

namespace spikefront::io::internal {

struct Chunks::Chunk {
  std::mutex inflating;
  std::unique_ptr<std::byte[]> frames;  ///< Null until it has been inflated.
};

/// One thread's reading of one archive, with an inflater to itself.
class Chunks::Turn {
 public:
  Turn(Chunks& chunks, const Archive& archive) : chunks_(chunks), archive_(archive) {
    const std::scoped_lock lock(chunks.mutex_);
    if (chunks.idle_.empty()) {
      chunks.idle_.reserve(chunks.inflaters_.size() + 1);
      chunks.idle_.push_back(&chunks.inflaters_.emplace_back());
    }
    inflater_ = chunks.idle_.back();
    chunks.idle_.pop_back();
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::scoped_lock lock(chunks_.mutex_);
    chunks_.idle_.push_back(inflater_);
  }

  void inflate(std::size_t chunk, std::span<std::byte> out) {
    inflater_->inflate(archive_.file, archive_.index, chunk, out);
  }

  /// Of several threads that ask at once, one inflates and the others wait.
  const std::byte* frames_of(std::size_t chunk, Chunk& kept) {
    const std::scoped_lock lock(kept.inflating);
    if (!kept.frames) {
      const ArchiveIndex& index = archive_.index;
      const std::size_t size =
          (index.bounds[chunk + 1] - index.bounds[chunk]) * index.coding.frame_bytes();
      auto frames = detail::bytes_on_huge_pages(size);
      inflate(chunk, {frames.get(), size});
      kept.frames = std::move(frames);
    }
    return kept.frames.get();
  }

 private:
  Chunks& chunks_;
  const Archive& archive_;
  Inflater* inflater_ = nullptr;
};

void Chunks::read(const Archive& archive, std::int64_t first, std::span<std::byte> out) {
  const std::vector<std::int64_t>& bounds = archive.index.bounds;
  const std::int64_t frame_bytes = archive.index.coding.frame_bytes();
  const std::int64_t stop = first + std::ssize(out) / frame_bytes;
  const std::size_t head = std::ranges::upper_bound(bounds, first) - bounds.begin() - 1;
  const std::size_t tail = std::ranges::lower_bound(bounds, stop) - bounds.begin() - 1;
  const auto look_up = [&](std::size_t chunk) {
    return find(archive.start + bounds[chunk], bounds[chunk] < first || bounds[chunk + 1] > stop);
  };
  Turn turn(*this, archive);
  const auto copy = [&](std::size_t chunk, const std::shared_ptr<Chunk>& kept) {
    const std::int64_t from = std::max(first, bounds[chunk]);
    const std::span part = out.subspan((from - first) * frame_bytes,
                                       (std::min(stop, bounds[chunk + 1]) - from) * frame_bytes);
    if (!kept) return turn.inflate(chunk, part);
    std::copy_n(turn.frames_of(chunk, *kept) + (from - bounds[chunk]) * frame_bytes, part.size(),
                part.data());
  };
  // The first chunk comes last, since the thread with the frames before may be inflating it now.
  const std::shared_ptr<Chunk> first_kept = look_up(head);
  for (std::size_t chunk = head + 1; chunk <= tail; ++chunk) copy(chunk, look_up(chunk));
  copy(head, first_kept);
}

std::shared_ptr<const Chunks::Chunk> Chunks::hold(const Archive& archive, std::size_t chunk,
                                                  Inflating when) {
  const std::shared_ptr<Chunk> kept = find(archive.start + archive.index.bounds[chunk], true);
  if (when == Inflating::now) Turn(*this, archive).frames_of(chunk, *kept);
  return kept;
}

std::shared_ptr<Chunks::Chunk> Chunks::find(std::int64_t start, bool to_keep) {
  std::shared_ptr<Chunk> oldest;  // Freed after the lock is.
  const std::scoped_lock lock(mutex_);
  const auto entry = by_start_.find(start);
  std::shared_ptr<Chunk> chunk = entry == by_start_.end() ? nullptr : entry->second.lock();
  if (!to_keep) return chunk;
  if (!chunk) {
    std::erase_if(by_start_, [](const auto& other) { return other.second.expired(); });
    by_start_[start] = chunk = std::make_shared<Chunk>();
  }
  std::erase(latest_, chunk);
  latest_.push_back(chunk);
  if (latest_.size() > inflaters_.size() + 2) {
    oldest = std::move(latest_.front());
    latest_.pop_front();
  }
  return chunk;
}

}  // namespace spikefront::io::internal
