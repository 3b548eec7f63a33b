#pragma once

// The file of tuned choices. Nothing here throws for a file that is missing, damaged or read-only.

#include <compare>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "spikefront/detail/variant.hpp"

namespace spikefront::detail {

inline constexpr std::size_t max_cache_entries = 4096;

/// The problems that share a choice.
struct SizeClass {
  std::string operation;  ///< Short enough that a copy allocates nothing.
  int value_bytes;
  Layout layout;
  int channel_bits;  ///< Up to `2^channel_bits` channels, and more than half as many.
  int sample_bits;

  friend auto operator<=>(const SizeClass&, const SizeClass&) = default;
};

SizeClass class_of(const Problem& problem);

struct CacheKey {
  int kernel_version;
  std::string device;
  SizeClass size;

  friend auto operator<=>(const CacheKey&, const CacheKey&) = default;
};

using CacheEntries = std::map<CacheKey, Variant>;

/// A device's name as the cache can hold it: one line of printable ASCII, with single spaces.
std::string as_device_key(std::string_view name);

/// The sound lines of a cache, or nothing if it is in another format.
CacheEntries parse_cache(std::string_view contents);
std::string format_cache(const CacheEntries& entries);

CacheEntries read_cache(const std::filesystem::path& file);

/// Adds to the file what it lacks, and replaces what it has. Returns whether that worked. Readers
/// never see part of a file, and writers take turns.
bool update_cache(const std::filesystem::path& file, const CacheEntries& fresh);

}  // namespace spikefront::detail
