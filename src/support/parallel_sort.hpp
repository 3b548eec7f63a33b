#pragma once

#include <oneapi/tbb/parallel_sort.h>

#include <vector>

#include "support/arena.hpp"

namespace spikefront::detail {

/// On the context's threads. Values that compare equal must be alike, since their order is left to
/// chance.
template <class T>
void parallel_sort(Context<Host>& context, std::vector<T>& values) {
  arena_of(context).execute([&] { tbb::parallel_sort(values); });
}

}  // namespace spikefront::detail
