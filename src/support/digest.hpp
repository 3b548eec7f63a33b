#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>

namespace spikefront::detail {

/// FNV-1a, which unlike `std::hash` is the same on every machine.
class Digest {
 public:
  /// Of contiguous ranges whose elements have no padding.
  Digest& add(const auto&... ranges) {
    for (const std::span<const std::byte> bytes :
         {std::as_bytes(std::span(ranges.data(), ranges.size()))...}) {
      for (const std::byte byte : bytes)
        state_ = (state_ ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
    }
    return *this;
  }

  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace spikefront::detail
