#pragma once

// What the contexts of both back ends hold: allocators, scratch memory and the tuner.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <new>
#include <vector>

#include "spikefront/core/error.hpp"

namespace spikefront::detail {

struct HostState;
struct DeviceState;
class Tuner;

/// Shared, so that a buffer may outlive the context that made it.
using Allocator = std::shared_ptr<std::pmr::memory_resource>;

/// An allocator that the caller keeps alive.
inline Allocator borrowed(std::pmr::memory_resource* allocator) { return {Allocator{}, allocator}; }

inline constexpr std::size_t allocation_alignment = 256;

/// Owns one block of an allocator.
class Allocation {
 public:
  Allocation() = default;
  Allocation(const Allocator& allocator, std::size_t bytes) : bytes_(bytes) {
    if (bytes > 0) block_.reset(allocate(*allocator, bytes), Release{allocator, bytes});
  }
  Allocation(Allocation&&) noexcept = default;
  Allocation& operator=(Allocation&&) noexcept = default;

  void* data() const { return block_.get(); }
  std::size_t bytes() const { return block_ ? bytes_ : 0; }
  /// Keeps the block for as long as the result lives.
  std::shared_ptr<const void> share() const { return block_; }

 private:
  static void* allocate(std::pmr::memory_resource& allocator, std::size_t bytes) {
    try {
      return allocator.allocate(bytes, allocation_alignment);
    } catch (const std::bad_alloc&) {
      throw OutOfMemory(text("cannot allocate {} bytes", bytes));
    }
  }

  struct Release {
    Allocator allocator;
    std::size_t bytes;
    void operator()(void* block) const {
      allocator->deallocate(block, bytes, allocation_alignment);
    }
  };
  std::shared_ptr<void> block_;
  std::size_t bytes_ = 0;
};

struct Resources {
  Allocator memory;       ///< In the context's own space.
  Allocator host_memory;  ///< Pinned, if the context runs on a device.
  std::shared_ptr<Tuner> tuner;
  std::vector<Allocation> scratch_blocks;

  /// Memory for one operation, valid until the next one asks. Outgrown blocks are kept, because a
  /// captured graph may use them; doubling keeps them smaller, together, than the newest.
  void* scratch(std::size_t bytes) {
    const std::size_t held = scratch_blocks.empty() ? 0 : scratch_blocks.back().bytes();
    if (scratch_blocks.empty() || bytes > held) {
      scratch_blocks.emplace_back(memory, std::max(bytes, 2 * held));
    }
    return scratch_blocks.back().data();
  }
};

}  // namespace spikefront::detail
