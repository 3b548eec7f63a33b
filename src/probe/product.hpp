#pragma once

#include "spikefront/core/channel_weights.hpp"

namespace spikefront::detail {

/// `second * first`, where `second` has an input for each output of `first`.
ChannelWeights product(const ChannelWeights& second, const ChannelWeights& first);

}  // namespace spikefront::detail
