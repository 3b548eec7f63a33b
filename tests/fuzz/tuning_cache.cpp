#include "tuning/cache.hpp"

#include "scratch.hpp"

using namespace spikefront::detail;
using namespace spikefront::fuzz;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const CacheEntries entries = parse_cache(as_text(data, size));
  check(parse_cache(format_cache(entries)) == entries, "what was read can be written and read");
  const std::string device = as_device_key(as_text(data, size));
  check(as_device_key(device) == device, "a device's key is its own key");
  return 0;
}
