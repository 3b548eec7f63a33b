#include "tuning/cache.hpp"

#include <algorithm>

#include "scratch.hpp"

using namespace spikefront::detail;

bool spikefront::fuzz::accepts(std::string_view input) {
  const CacheEntries entries = parse_cache(input);
  check(parse_cache(format_cache(entries)) == entries, "what was read can be written and read");
  const std::string device = as_device_key(input);
  check(as_device_key(device) == device, "a device's key is its own key");
  // A damaged line is passed over, and the two lines at the top hold no entry.
  return std::ssize(entries) == std::ranges::count(input, '\n') - 2;
}
