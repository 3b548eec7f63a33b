#include <cub/device/device_radix_sort.cuh>

#include "sort.hpp"
#include "state.hpp"

namespace spikefront::detail {

// Called without scratch memory, CUB only says how much it needs.

SortByKey::SortByKey(Context<Device>& context, std::int64_t size, int key_bits)
    : context_(context), size_(static_cast<int>(size)), key_bits_(key_bits) {
  (*this)(nullptr, nullptr, nullptr, nullptr, nullptr);
}

void SortByKey::operator()(void* scratch, const std::uint32_t* keys, const std::int64_t* values,
                           std::uint32_t* sorted_keys, std::int64_t* sorted_values) {
  const DeviceScope scope(context_.device());
  check_cuda(cub::DeviceRadixSort::SortPairs(scratch, bytes_, keys, sorted_keys, values,
                                             sorted_values, size_, 0, key_bits_, context_.stream()),
             "cub::DeviceRadixSort");
}

}  // namespace spikefront::detail
