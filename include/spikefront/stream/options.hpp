#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/sign.hpp"
#include "spikefront/detail/reference.hpp"
#include "spikefront/filter.hpp"

namespace spikefront {

/// What a stream of `In` is computed in: `double` for `double`, and `float` otherwise.
template <Stored In>
using Computed = detail::Working<In, float>;

/// Filter and gain, then reference. A chunk has *columns*; the chosen ones become the *channels* of
/// the results, numbered from 0. Each array is empty, or has a value per channel.
struct PreprocessOptions {
  std::vector<std::int32_t> columns{};  ///< By default all, in order.
  std::vector<double> gains{};
  std::optional<Band> band{};            ///< By default there is no filter.
  bool causal = false;                   ///< Filters forwards only, with no wait for later samples.
  std::optional<Reference> reference{};  ///< By default there is none.
  std::vector<std::int32_t> groups{};    ///< As for `Groups`. By default all channels are one.
};

struct DetectorOptions {
  PreprocessOptions preprocess{};
  Polarity polarity = Polarity::negative;
  ChannelRows neighbours{};        ///< A row per channel. By default each channel stands alone.
  int window = 30;                 ///< Rivals lie within this many samples, to either side.
  bool relative_strength = false;  ///< Rivals compare `|value| / height`, not `|value|`.
  bool keep_ties = false;          ///< Equally strong rivals at the same sample all survive.
  int before = 30;  ///< The traces that come with a spike at `p` start at `p - before` or earlier.
  int after = 60;   ///< The traces that come with a spike at `p` end at `p + after` or later.
  SampleRange range{};  ///< The samples to report. Not for live mode.
  /// Reserves the worst case, after which a push neither waits nor allocates, and can be captured
  /// in a CUDA graph. The filter is then causal.
  bool live = false;
  /// Live mode: the number of latest samples that `Detector::running_noise` measures, or 0.
  std::int64_t noise_samples = 0;
};

}  // namespace spikefront
