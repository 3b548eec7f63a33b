#pragma once

// What every fit is made from: the noise windows of a recording, preprocessed.

#include <functional>
#include <optional>
#include <vector>

#include "spikefront/stream/noise.hpp"

namespace spikefront::detail {

/// A window needs a quarter of its samples to count.
inline bool has_enough(std::int64_t samples, SampleRange window) {
  return 4 * samples >= window.size();
}

/// Time-major `traces` less the blanked stretches, numbered from the same start. If there are any,
/// the rest is copied into `room`. Waits.
template <class T, class Space>
Traces<T, Space> without_blanks(Context<Space>& context, Traces<T, Space> traces,
                                const std::vector<Blanked>& blanked, Buffer<T, Space>& room) {
  if (blanked.empty()) return traces;
  if (room.size() < traces.samples * traces.channels) {
    room = Buffer<T, Space>(context, traces.samples * traces.channels);
  }
  auto kept = time_major<Space>(room.data(), traces.channels, 0).starting_at(traces.first_sample);
  std::int64_t next = traces.first_sample;
  const auto keep_until = [&](std::int64_t stop) {
    const std::int64_t end = kept.range().stop;
    kept.samples += stop - next;
    copy(context, traces.slice({next, stop}), kept.slice({end, INT64_MAX}));
  };
  for (const Blanked& stretch : blanked) {
    keep_until(stretch.range.start);
    next = stretch.range.stop;
  }
  keep_until(traces.range().stop);
  context.wait();
  return kept;
}

template <class T, class Space>
struct NoiseWindow {
  SampleRange range;
  Traces<T, Space> traces;  ///< As `without_blanks` gives them. A fit may change them.
  /// For each channel, the parts of `traces` in which its column holds one value for long.
  std::vector<std::vector<SampleRange>> runs;
  std::vector<bool> constant;  ///< For each channel, whether its column has only one value.
};

/// Thrown where a recording has noise windows, but blanking leaves too little of each.
class AllWindowsBlanked : public Error {
 public:
  AllWindowsBlanked()
      : Error("over three quarters of every noise window are blanked, so nothing can be measured") {
  }
};

/// Calls `use` with each window that has enough left; with a `matching`, as its score. It stops
/// early once `suffices` says so. Waits.
template <class In, class Space>
void for_each_noise_window(
    Context<Space>& context, const Source<In>& source, const PreprocessOptions& options,
    const std::optional<Matching>& matching,
    const Given<std::function<void(const NoiseWindow<Computed<In>, Space>&)>>& use,
    const std::function<bool()>& suffices = {});

}  // namespace spikefront::detail
