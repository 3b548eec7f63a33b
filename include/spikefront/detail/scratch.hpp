#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "spikefront/core/context.hpp"

namespace spikefront::detail {

inline constexpr std::int64_t cache_line = 64;

/// The bytes that an array takes in scratch memory, so that the next one is aligned too.
template <class T, class Space>
constexpr std::size_t scratch_bytes(std::int64_t size) {
  constexpr std::size_t alignment = std::same_as<Space, Host> ? cache_line : allocation_alignment;
  return (size * sizeof(T) + alignment - 1) / alignment * alignment;
}

/// Arrays of the given sizes, one after the other in the context's scratch memory.
template <class... T, class Space, class... Size>
std::tuple<T*...> scratch_arrays(Context<Space>& context, Size... sizes) {
  auto* next =
      static_cast<std::byte*>(context.resources().scratch((scratch_bytes<T, Space>(sizes) + ...)));
  const auto take = [&](std::size_t bytes) -> void* { return std::exchange(next, next + bytes); };
  return {static_cast<T*>(take(scratch_bytes<T, Space>(sizes)))...};
}

}  // namespace spikefront::detail
