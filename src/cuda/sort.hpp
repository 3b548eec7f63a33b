#pragma once

// CUB's device-wide sort, in a file of its own because it is slow to compile.

#include <cstddef>
#include <cstdint>

#include "spikefront/core/context.hpp"

namespace spikefront::detail {

/// A stable sort of values by the low bits of their keys.
class SortByKey {
 public:
  SortByKey(Context<Device>& context, std::int64_t size, int key_bits);
  std::int64_t scratch_bytes() const { return static_cast<std::int64_t>(bytes_); }
  void operator()(void* scratch, const std::uint32_t* keys, const std::int64_t* values,
                  std::uint32_t* sorted_keys, std::int64_t* sorted_values);

 private:
  Context<Device>& context_;
  int size_;
  int key_bits_;
  std::size_t bytes_ = 0;
};

}  // namespace spikefront::detail
