#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstddef>
#include <memory>

namespace spikefront::detail {

inline constexpr std::size_t huge_page = 2 << 20;

/// For the whole ones within a block. They are quicker to map, and a pass across rows otherwise
/// misses the TLB every few rows.
inline void ask_for_huge_pages(void* block, std::size_t bytes) {
  if (std::align(huge_page, huge_page, block, bytes) == nullptr) return;
#ifdef __linux__
  madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: it may fail.
#endif
}

/// They are not initialised.
inline std::unique_ptr<std::byte[]> bytes_on_huge_pages(std::size_t size) {
  auto bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  ask_for_huge_pages(bytes.get(), size);
  return bytes;
}

}  // namespace spikefront::detail
