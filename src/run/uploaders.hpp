#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "run/frames.hpp"
#include "spikefront/core/buffer.hpp"

namespace spikefront::run {

/// Smaller uploads leave the bus idle between them, and larger ones take long to pin.
inline constexpr std::int64_t upload_bytes = 2 << 20;

/// These fill the bus.
inline constexpr int most_uploaders = 16;

/// The reading threads' way to the card: for each, a stream and a piece of pinned memory.
template <class T>
class Uploaders {
 public:
  Uploaders(int device, Span<std::byte, Host> pinned) : pinned_(pinned) {
    while (size() < pinned.size() / upload_bytes) {
      contexts_.emplace_back(DeviceOptions{.device = device, .tuning = {.use_cache = false}});
    }
  }

  int size() const { return static_cast<int>(contexts_.size()); }

  /// The frames are on the card when this returns.
  void load(int thread, const Frames<T>& source, SampleRange frames, T* destination) {
    const std::int64_t values = frames.size() * source.columns;
    // A source's own pieces may be too large to pin one for each thread.
    std::unique_ptr<T[]> unpinned;
    if (values * std::int64_t{sizeof(T)} > upload_bytes) {
      unpinned = std::make_unique_for_overwrite<T[]>(values);
    }
    T* const piece =
        unpinned ? unpinned.get() : reinterpret_cast<T*>(&pinned_[thread * upload_bytes]);
    source.read(frames, piece);
    copy(contexts_[thread], Span<T, Host>(piece, values), Span<T, Device>(destination, values));
    contexts_[thread].wait();
  }

 private:
  Span<std::byte, Host> pinned_;
  std::vector<Context<Device>> contexts_;
};

}  // namespace spikefront::run
