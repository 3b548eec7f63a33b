#pragma once

#include <cstdint>

#include "spikefront/detail/variant.hpp"
#include "support/views.hpp"

namespace spikefront::detail {

/// The tuner's tile size for these traces, or else `usual`. Call it before taking scratch memory.
template <class T>
std::int64_t choose_tile(Context<Host>& context, const TuningTable& table, const View<T>& traces,
                         std::int64_t usual) {
  return chosen(choose_variant(context, problem_of(table, traces)).tile, usual);
}

}  // namespace spikefront::detail
