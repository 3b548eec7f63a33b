#pragma once

#include "spikefront/core/channel_weights.hpp"

namespace spikefront::detail {

double weight_in(const ChannelWeights& matrix, int output, int input);

/// `second * first`, where `second` has an input for each output of `first`.
ChannelWeights product(const ChannelWeights& second, const ChannelWeights& first);

/// `[inputs, outputs]`, dense. A direction that the matrix all but removes is left out.
std::vector<double> pseudo_inverse(const ChannelWeights& matrix);

}  // namespace spikefront::detail
