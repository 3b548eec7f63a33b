#pragma once

// The arithmetic of a `TemplateState`. It is compiled into the library, so that the caller's
// floating-point flags change no result.

#include <cstdint>

namespace spikefront::detail {

enum class Spread { variance, standard_deviation, standard_error };

/// Writes the spread of `size` sums of squared deviations, each of `count` spikes.
template <class State>
void write_spread(Spread spread, const State* m2, std::int64_t size, std::int64_t count, int ddof,
                  State* output);

/// One unit's part of a state.
template <class State>
struct Moments {
  std::int64_t count;
  State* means;
  State* m2;
};

/// Takes `other`, which has spikes, into the `size` means and sums of `own`, by Chan's formula.
template <class State>
void merge_moments(Moments<State> own, Moments<const State> other, std::int64_t size);

}  // namespace spikefront::detail
