#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "run/source/frames.hpp"
#include "spikefront/core/buffer.hpp"

namespace spikefront::run {

/// Smaller uploads leave the bus idle between them, and larger ones take long to pin.
inline constexpr std::int64_t upload_bytes = 2 << 20;

/// These fill the bus.
inline constexpr int most_uploaders = 16;

/// The reading threads' way to the GPU: for each, a stream and a block of pinned memory.
template <class T>
class Uploaders {
 public:
  Uploaders(int device, Span<std::byte, Host> pinned) : pinned_(pinned) {
    while (size() < pinned.size() / upload_bytes) {
      contexts_.emplace_back(DeviceOptions{.device = device, .tuning = {.use_cache = false}});
    }
    unpinned_.resize(size());
  }

  int size() const { return static_cast<int>(contexts_.size()); }

  /// The frames are on the GPU when this returns.
  void load(int thread, const Frames<T>& source, SampleRange frames, T* destination) {
    const std::int64_t values = frames.size() * source.columns;
    T* const pinned = reinterpret_cast<T*>(&pinned_[thread * upload_bytes]);
    const auto send = [&](std::int64_t first, std::int64_t count) {
      copy(contexts_[thread], Span<T, Host>(pinned, count),
           Span<T, Device>(destination + first, count));
      contexts_[thread].wait();
    };
    const std::int64_t room = upload_bytes / std::int64_t{sizeof(T)};
    if (values <= room) {
      source.read(frames, pinned);
      return send(0, values);
    }
    std::vector<T>& block = unpinned_[thread];
    if (std::ssize(block) < values) block.resize(values);
    source.read(frames, block.data());
    for (std::int64_t first = 0; first < values; first += room) {
      const std::int64_t count = std::min(room, values - first);
      std::copy_n(&block[first], count, pinned);
      send(first, count);
    }
  }

 private:
  Span<std::byte, Host> pinned_;
  std::vector<Context<Device>> contexts_;
  std::vector<std::vector<T>> unpinned_;  ///< For a source's own blocks, which can be large.
};

}  // namespace spikefront::run
