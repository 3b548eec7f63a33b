#pragma once

// How tests and the tuner steer the way that a context runs operations.

#include <cstddef>
#include <optional>

#include "spikefront/detail/variant.hpp"

namespace spikefront::detail {

/// Makes every call of an operation use `variant`, whatever the cache says. `std::nullopt` ends it.
void force_variant(Tuner& tuner, const TuningTable& table, std::optional<Variant> variant);

template <class Space>
void force_variant(Context<Space>& context, const TuningTable& table,
                   std::optional<Variant> variant) {
  force_variant(*context.resources().tuner, table, variant);
}

/// Makes the context act as if a block could have only `bytes` of shared memory, if its GPU allows
/// more: operations plan for that, and a launch that needs more throws `CudaError`.
void limit_shared_memory(Context<Device>& context, std::size_t bytes);

}  // namespace spikefront::detail
