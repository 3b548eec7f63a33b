#pragma once

// A sparse matrix is cut into *bands* of a few rows. A band is dense over the inputs that any of
// its rows names, so each value that is loaded serves all of them. A *patch* is the bands whose
// inputs are fetched together.
//
// The zeros that fill a band change no sum, unless they meet a NaN or an infinity. So a sum that
// comes out as NaN is worked out again without them.

#include <cstdint>
#include <vector>

#include "spikefront/core/channel_weights.hpp"
#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront::detail {

template <class Space>
inline constexpr int band_rows = std::same_as<Space, Host> ? 4 : 8;
template <class Space>
inline constexpr int patch_bands = std::same_as<Space, Host> ? max_channels / band_rows<Host> : 8;

template <class T>
struct Bands {
  std::vector<std::int32_t> outputs;  ///< The output channels, in the order of the bands' rows.
  ChannelRows patches;                ///< The input channels of each patch, ascending.
  ChannelRows slots;       ///< The columns of each band, as places among its patch's inputs.
  std::vector<T> weights;  ///< `band_rows` for each column.
};

/// Throws if there is no matrix, or if a weight is too large for `T`.
template <class T>
Bands<T> cut_into_bands(const ChannelWeights& matrix, int band_rows, int patch_bands);

/// At least one sample, numbered from 0 in `input` and `output`, which have one layout and are
/// apart. The other fields are those of `Bands`.
template <class T, class Space>
struct MatrixJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  const std::int32_t* outputs;
  RowTable patches;
  RowTable slots;
  const T* weights;
};

template <class T>
void run(Context<Host>& context, const MatrixJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const MatrixJob<T, Device>& job);

}  // namespace spikefront::detail
