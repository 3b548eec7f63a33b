#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "spikefront/core/traces.hpp"
#include "spikefront/detail/checks.hpp"

namespace spikefront::detail {

/// `T` or `const T`.
template <class U, class T>
concept MaybeConst = std::same_as<std::remove_const_t<U>, T>;

/// What is pushed, from either memory space, as one type, so that a stream is compiled once.
template <class T, class Space>
struct Chunk {
  Chunk() = default;

  template <class U, class From>
  Chunk(Traces<U, From> given)
      : traces{given.data,  given.channels, given.samples,
               given.pitch, given.layout,   given.first_sample},
        needs_upload(!std::same_as<From, Space>) {}

  Chunk slice(SampleRange range) const {
    Chunk part = *this;
    part.traces = traces.slice(range);
    return part;
  }

  Traces<const T, Space> traces;
  bool needs_upload = false;  ///< `traces` lie in host memory, and only `copy` may read them.
};

template <class T, class From>
void check_chunk(const Traces<T, From>& chunk, int channels, bool finished) {
  require(!finished, "the stream is finished, and takes no more chunks");
  check_traces("chunk", chunk);
  require(chunk.channels == channels, "chunk has {} channels, but the stream has {}",
          chunk.channels, channels);
}

template <class T, class From>
void check_chunk_is_next(const Traces<T, From>& chunk, std::int64_t next_sample) {
  require(chunk.samples == 0 || chunk.first_sample == next_sample,
          "chunk starts at sample {}, but the stream's next sample is {}", chunk.first_sample,
          next_sample);
}

inline void check_first_sample(std::int64_t sample) {
  require(sample >= 0 && sample <= max_sample / 2, "first_sample is {}, but must be 0 to 2^60",
          sample);
}

}  // namespace spikefront::detail
