#pragma once

// Reading a caller's `Source`, which is checked on the way.

#include <algorithm>
#include <vector>

#include "spikefront/detail/chunk.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::detail {

template <class In>
std::vector<SampleRange> windows_of(const Source<In>& source) {
  require(source.max_chunk >= 1, "source: max_chunk is {}, but must be 1 or more",
          source.max_chunk);
  require(source.read != nullptr, "source: read is not set");
  return noise_windows(source.samples, source.sample_rate);
}

/// The most samples that one read gives, once `windows_of` has checked the source.
template <class In>
std::int64_t longest_read(const Source<In>& source) {
  return std::clamp<std::int64_t>(source.samples, 1, source.max_chunk);
}

/// Reads up to `most` samples off the front of `unread`.
template <class In>
Traces<const In, Host> read_next(const Source<In>& source, SampleRange& unread,
                                 std::int64_t most = INT64_MAX) {
  const std::int64_t samples = std::min({unread.size(), most, source.max_chunk});
  const SampleRange range{unread.start, unread.start + samples};
  const Traces<const In, Host> chunk = source.read(range);
  check_chunk(chunk, source.columns, false);
  require(chunk.samples == samples, "source: read gave {} samples, but was asked for {}",
          chunk.samples, samples);
  unread.start = range.stop;
  return chunk.starting_at(range.start);
}

}  // namespace spikefront::detail
