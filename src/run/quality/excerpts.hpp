#pragma once

#include <cstdint>
#include <vector>

namespace spikefront::run {

/// What the report shows of the traces themselves, in the unit of the amplitudes: a few snapshots,
/// and the course of the noise.
struct Excerpts {
  static constexpr int most_levels = 60;
  static constexpr int longest_level = 4096;  ///< In samples.

  struct Row {
    int column;
    int channel;  ///< −1 if the run has left it out.
  };

  struct Side {
    std::vector<float> picture{};  ///< `[bins, rows]`: the sums over each bin from `start` on.
    std::vector<float> lines{};    ///< `[snapshots, snapshot_samples, spectrum_channels]`.
  };

  /// The noise of the channels in a short while.
  struct Level {
    std::int64_t sample;
    double low;  ///< A tenth of the channels are below it, and as many above `high`.
    double median;
    double high;
  };

  /// From the bottom of the first shank to the top of the last. Of very many, an even share.
  std::vector<Row> rows{};
  std::int64_t start = 0;
  int bins = 0;
  int bin_samples = 1;
  int snapshots = 0;  ///< With none, the page shows no traces.
  int snapshot_samples = 0;
  int spectrum_channels = 0;
  Side recorded{};
  Side cleaned{};
  std::vector<Level> levels{};  ///< In order.
};

}  // namespace spikefront::run
