#pragma once

// The steps of preprocessing as a dictionary of plain values, which Python can store.

#include "arguments.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::python {

/// From `(rate, low, high, order, gentle)`.
Band band_of(nb::handle values);

/// From `(offsets, channels)`.
ChannelRows rows_of(nb::handle values);
nb::tuple to_tuple(const ChannelRows& rows);

/// To `(rows, weights, inputs)`.
nb::tuple to_tuple(const ChannelWeights& matrix);

/// Each to its fields in their order.
nb::tuple to_tuple(const Hum& hum);
nb::tuple to_tuple(const Artefacts& artefacts);

/// From a `(shank, times, depths, displacement)` for each shank.
Motion motion_from(nb::handle drifts);

/// From `(sites, drifts, rate, joins)`, where a site is `(x, y, z, shank, good)`. With no rate the
/// displacement is to be set.
DriftCorrection correction_of(nb::handle values);
nb::tuple to_tuple(const DriftCorrection& correction);

PreprocessOptions steps_of(const nb::dict& values);
nb::dict to_dict(const PreprocessOptions& steps);

}  // namespace spikefront::python
