#pragma once

// What is fitted to the spikes in the noise windows of a recording.

#include <cstdint>
#include <vector>

#include "spikefront/features.hpp"
#include "spikefront/stream/noise.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront {

template <Real T>
struct FeatureBasis {
  Basis<std::vector<T>> values{};  ///< For `extract_features`. Rows are orthonormal.
  std::int64_t spikes = 0;         ///< Those that it was fitted to.

  friend bool operator==(const FeatureBasis&, const FeatureBasis&) = default;
};

struct SpikeShape {
  std::vector<double> values{};  ///< Signed as the spikes are.
  int peak = 0;                  ///< The index of the value that is -1 or +1.

  friend bool operator==(const SpikeShape&, const SpikeShape&) = default;
};

/// The first right singular vectors, uncentred, of the waveforms `[p - before, p + after)` on their
/// own channels, each signed so that its largest entry is positive. The spikes are those that a
/// `Detector` with these thresholds and options finds in the noise windows, whatever its `range`.
///
/// Where they span fewer directions than `components`, slow cosines complete the basis, so with no
/// spikes it is that of the cosine transform. The width may be up to 1,024. Waits.
template <Stored In, class Space>
[[nodiscard]] FeatureBasis<Computed<In>> fit_feature_basis(
    Context<Space>& context, const Source<In>& source,
    detail::Given<Span<const Computed<In>, Host>> heights, const DetectorOptions& options,
    int components);

/// The median, from 0.5 ms before the peak to 1 ms after, of the spikes in the noise windows, each
/// scaled to a peak of size 1. For matched detection, `heights` is `noise.heights(8)`.
///
/// With fewer than 20 spikes it is a built-in shape. Refuses `Polarity::both`. Waits.
template <Stored In, class Space>
[[nodiscard]] SpikeShape fit_spike_shape(Context<Space>& context, const Source<In>& source,
                                         detail::Given<Span<const Computed<In>, Host>> heights,
                                         const DetectorOptions& options);

}  // namespace spikefront
