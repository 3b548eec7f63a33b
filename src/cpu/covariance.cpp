// Each thread takes some tiles through all the samples. It copies the channels of a piece into
// narrow time-major panels, and keeps a part of a tile in registers while two panels go by.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/covariance.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <bitset>
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/covariance.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

constexpr int side = covariance_side<Host>;
constexpr std::int64_t tile_cells = std::int64_t{side} * side;
/// Two panels of this many samples fit the first-level cache.
constexpr std::int64_t piece_samples = 128;
static_assert(covariance_block % piece_samples == 0);

/// Adds the products of two panels to a tile of sums.
template <class T>
void add_products(const T* row_panel, const T* column_panel, std::int64_t samples, T* tile) {
  // Eight independent sums keep two multiply-add units busy.
  constexpr int vectors = std::min(2, side / lanes<T>);
  constexpr int rows = 8 / vectors;
  const Full<T> d;
  for (int row = 0; row < side; row += rows) {
    for (int column = 0; column < side; column += vectors * lanes<T>) {
      const auto cell = [&](int r, int v) {
        return tile + (row + r) * side + column + v * lanes<T>;
      };
      hn::Vec<Full<T>> sums[rows][vectors];
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        for (int v = 0; v < vectors; ++v) sums[r][v] = hn::Load(d, cell(r, v));
      }
      for (std::int64_t i = 0; i < samples * side; i += side) {
#pragma GCC unroll 8
        for (int r = 0; r < rows; ++r) {
          const auto left = hn::Set(d, row_panel[i + row + r]);
          for (int v = 0; v < vectors; ++v) {
            const auto right = hn::Load(d, column_panel + i + column + v * lanes<T>);
            sums[r][v] = multiply_add(left, right, sums[r][v]);
          }
        }
      }
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        for (int v = 0; v < vectors; ++v) hn::Store(sums[r][v], d, cell(r, v));
      }
    }
  }
}

/// The panels of one piece, each copied when it is first needed.
template <class T>
class Panels {
 public:
  Panels(const View<const T>& piece, T* scratch) : piece_(piece), scratch_(scratch) {}

  const T* starting_at(int channel) {
    T* const panel = scratch_ + channel * piece_samples;
    if (!is_copied_[channel / side]) {
      is_copied_[channel / side] = true;
      const int count = std::min(side, piece_.channels - channel);
      if (count < side) std::fill_n(panel, side * piece_.samples, T(0));
      copy_tile(channels_of(piece_, channel, count),
                tile_at(panel, Layout::time_major, count, piece_.range(), side));
    }
    return panel;
  }

 private:
  View<const T> piece_;
  T* scratch_;
  std::bitset<max_covariance_channels / side> is_copied_;
};

/// `open` has room for the open block's sums of all tiles.
template <class T>
void add_to_tiles(const CovarianceJob<T, Host>& job, std::int64_t first, std::int64_t last, T* open,
                  T* scratch) {
  const std::int64_t start = first * tile_cells;
  const std::int64_t stop = last * tile_cells;
  std::copy(job.open_sums() + start, job.open_sums() + stop, open + start);
  const View<const T> traces = job.traces.starting_at(*job.samples);
  for (std::int64_t sample = traces.first_sample; sample < traces.range().stop;) {
    const View<const T> piece = traces.slice({sample, round_up(sample + 1, piece_samples)});
    sample += piece.samples;
    Panels<T> panels(piece, scratch);
    Lookahead ahead(traces.slice({sample, sample + piece_samples}));
    const std::int64_t lines = ceil_div(ahead.lines(), job.tile_count);
    for (std::int64_t tile = first; tile < last; ++tile) {
      ahead.fetch(lines);
      add_products(panels.starting_at(job.tiles[tile].row),
                   panels.starting_at(job.tiles[tile].column), piece.samples,
                   open + tile * tile_cells);
    }
    if (sample % covariance_block != 0) continue;
    for (std::int64_t cell = start; cell < stop; ++cell) job.sums[cell] += open[cell];
    std::fill(open + start, open + stop, T(0));
  }
  std::copy(open + start, open + stop, job.open_sums() + start);
}

template <class T>
void execute(Context<Host>& context, const CovarianceJob<T, Host>& job) {
  // One share for each thread, since every share reads the traces anew.
  const std::int64_t shares = std::min(context.threads(), job.tile_count);
  const Team team(context, shares, job.cells() / shares * job.traces.samples);
  const std::int64_t size = round_up(job.traces.channels, side) * piece_samples;
  const auto [open, panels] = scratch_arrays<T, T>(context, job.cells(), size * team.size());
  team.share([&](std::int64_t first, std::int64_t last, int worker) {
    add_to_tiles(job, job.tile_count * first / shares, job.tile_count * last / shares, open,
                 panels + worker * size);
  });
  *job.samples += job.traces.samples;
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(CovarianceJob)
#endif
