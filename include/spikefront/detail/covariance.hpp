#pragma once

// The sums of products are kept in square tiles of the upper triangle, and only in those that hold
// a pair that is wanted.

#include <cstdint>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// The result is a dense matrix, which at this size takes 2 GiB.
inline constexpr int max_covariance_channels = 16384;

/// Products are summed in the type of the traces over blocks of this many samples, counted from the
/// first that was added. The blocks are summed in `double`.
inline constexpr int covariance_block = 1024;

template <class Space>
inline constexpr int covariance_side = std::same_as<Space, Host> ? 16 : 64;

/// The first channels of a tile's rows and columns.
struct PairTile {
  std::int32_t row;
  std::int32_t column;
};

/// The pairs of channels whose covariance is wanted, and the tiles that hold them.
class WantedPairs {
 public:
  /// All pairs.
  WantedPairs(int channels, int side);
  /// The pairs within each row. There is a row for each channel.
  WantedPairs(const ChannelRows& rows, int side);

  int channels() const { return channels_; }
  const std::vector<PairTile>& tiles() const { return tiles_; }

  /// Writes the square matrix of means from a job's `sums`, with NaN for the other pairs.
  void write_means(const std::vector<double>& sums, std::int64_t samples, double* matrix) const;

 private:
  bool is_wanted(int row, int column) const;
  void list_tiles();

  int channels_;
  int side_;
  std::vector<bool> wanted_;  ///< `[channels, channels]`, or empty for all.
  std::vector<PairTile> tiles_;
};

/// At least one sample, numbered from 0, and at least one tile.
template <class T, class Space>
struct CovarianceJob {
  static constexpr int side = covariance_side<Space>;

  Traces<const T, Space> traces;
  const PairTile* tiles;
  int tile_count;
  double* sums;           ///< `[2, tiles, side, side]`: of the whole blocks, and of the open one.
  std::int64_t* samples;  ///< Added so far. It lies with the sums, so a graph can be replayed.

  SPIKEFRONT_HD std::int64_t cells() const { return std::int64_t{tile_count} * side * side; }
  SPIKEFRONT_HD double* open_sums() const { return sums + cells(); }
};

template <class T>
void run(Context<Host>& context, const CovarianceJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const CovarianceJob<T, Device>& job);

}  // namespace spikefront::detail
