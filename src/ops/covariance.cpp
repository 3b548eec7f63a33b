#include "spikefront/detail/covariance.hpp"

#include <algorithm>

#include "spikefront/detail/math.hpp"
#include "support/denormals.hpp"

namespace spikefront::detail {
namespace {

int checked_channels(int channels) {
  require(channels >= 1 && channels <= max_covariance_channels,
          "a covariance is of 1 to {} channels, not {}", max_covariance_channels, channels);
  return channels;
}

/// Calls `visit(row, column)` for the pairs of a tile that exist.
template <class Visit>
void for_each_pair(PairTile tile, int side, int channels, const Visit& visit) {
  for (int row = tile.row; row < std::min(tile.row + side, channels); ++row) {
    for (int column = tile.column; column < std::min(tile.column + side, channels); ++column) {
      visit(row, column);
    }
  }
}

}  // namespace

WantedPairs::WantedPairs(int channels, int side)
    : channels_(checked_channels(channels)), side_(side) {
  list_tiles();
}

WantedPairs::WantedPairs(const ChannelRows& rows, int side)
    : channels_(checked_channels(rows.size())),
      side_(side),
      wanted_(std::int64_t{channels_} * channels_) {
  check_rows("rows", rows, channels_);
  for (int r = 0; r < rows.size(); ++r) {
    const auto row = rows[r];
    // Rows that each hold a whole shank would take cubic time.
    if (r > 0 && std::ranges::equal(row, rows[r - 1])) continue;
    for (const std::int64_t first : row) {
      for (const std::int32_t second : row) wanted_[first * channels_ + second] = true;
    }
  }
  list_tiles();
}

bool WantedPairs::is_wanted(int row, int column) const {
  return wanted_.empty() || wanted_[std::int64_t{row} * channels_ + column];
}

void WantedPairs::list_tiles() {
  for (PairTile tile{0, 0}; tile.row < channels_; tile.row += side_) {
    for (tile.column = tile.row; tile.column < channels_; tile.column += side_) {
      bool is_needed = false;
      for_each_pair(tile, side_, channels_,
                    [&](int row, int column) { is_needed = is_needed || is_wanted(row, column); });
      if (is_needed) tiles_.push_back(tile);
    }
  }
}

void WantedPairs::write_means(const std::vector<double>& sums, std::int64_t samples,
                              double* matrix) const {
  const KeepDenormals exact;
  const std::int64_t pitch = channels_;
  std::fill_n(matrix, pitch * channels_, not_a_number<double>);
  const double* whole = sums.data();
  for (const PairTile tile : tiles_) {
    const double* const open = whole + sums.size() / 2;
    for_each_pair(tile, side_, channels_, [&](int row, int column) {
      if (!is_wanted(row, column)) return;
      const int cell = (row - tile.row) * side_ + column - tile.column;
      matrix[row * pitch + column] = matrix[column * pitch + row] =
          (whole[cell] + open[cell]) / static_cast<double>(samples);
    });
    whole += std::int64_t{side_} * side_;
  }
}

}  // namespace spikefront::detail
