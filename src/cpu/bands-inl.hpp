// Works on channel-major tiles, with a sample to each lane. A band's rows times a few vectors of
// samples stay in registers while its columns go by.

#if defined(SPIKEFRONT_CPU_BANDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_BANDS_INL
#undef SPIKEFRONT_CPU_BANDS_INL
#else
#define SPIKEFRONT_CPU_BANDS_INL
#endif

#include <algorithm>
#include <array>
#include <span>
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

inline constexpr int band_height = band_rows<Host>;
/// With the values and a weight, their sums fill the 16 registers of AVX2.
inline constexpr int vectors_at_once = 3;

/// One band, as its inner loop needs it.
template <class T>
struct TileBand {
  const std::int32_t* slots;
  int columns;
  const T* weights;
  std::array<T*, band_height> outputs;  ///< Rows of a tile.
};

/// Makes `Vectors` vectors of samples from `sample` on. Inlined, it would lose a sum to the stack.
template <int Vectors, bool SkipsZeros, class T>
HWY_NOINLINE void multiply_band(const TileBand<T>& band, const View<T>& from, std::int64_t sample) {
  const Full<T> d;
  hn::Vec<Full<T>> sums[band_height][Vectors];
  for (auto& row : sums) {
    for (auto& sum : row) sum = hn::Zero(d);
  }
  const T* weights = band.weights;
  for (const std::int32_t slot : std::span(band.slots, band.columns)) {
    const T* const input = from.data + sample + slot * from.pitch;
    hn::Vec<Full<T>> values[Vectors];
    for (int v = 0; v < Vectors; ++v) values[v] = hn::Load(d, input + v * lanes<T>);
    for (int r = 0; r < band_height; ++r) {
      if (SkipsZeros && weights[r] == 0) continue;
      const auto weight = hn::Set(d, weights[r]);
      for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add(weight, values[v], sums[r][v]);
    }
    weights += band_height;
  }
  for (int r = 0; r < band_height; ++r) {
    T* const output = band.outputs[r] + sample;
    for (int v = 0; v < Vectors; ++v) hn::Store(sums[r][v], d, output + v * lanes<T>);
  }
}

/// Turns -0 into +0, as the zeros of a band may or may not have done. Returns false if there may be
/// a NaN.
template <class T>
HWY_INLINE bool settle(const std::array<T*, band_height> outputs, std::int64_t samples) {
  const Full<T> d;
  auto total = hn::Zero(d);
  for (std::int64_t i = 0; i < samples; i += lanes<T>) {
    auto of_rows = hn::Zero(d);
    for (T* const output : outputs) {
      const auto sums = hn::Add(hn::Load(d, output + i), hn::Zero(d));
      hn::Store(sums, d, output + i);
      of_rows = hn::Add(of_rows, sums);
    }
    total = hn::Add(total, of_rows);
  }
  return hn::AllFalse(d, hn::IsNaN(total));
}

/// The rows of both tiles have room for whole vectors. `to` has a spare row, for those that the
/// last band lacks.
template <class T>
void multiply_tile(const MatrixJob<T, Host>& job, const View<T>& from, const View<T>& to,
                   std::array<Lookahead, 2> aheads) {
  const std::int64_t lines =
      ceil_div(std::max(aheads[0].lines(), aheads[1].lines()), job.slots.count);
  for (int index = 0; index < job.slots.count; ++index) {
    for (Lookahead& ahead : aheads) ahead.fetch(lines);
    TileBand<T> band{job.slots[index], job.slots.size(index),
                     job.weights + job.slots.offsets[index] * band_height};
    for (int r = 0, row = index * band_height; r < band_height; ++r, ++row) {
      band.outputs[r] = to.data + (row < to.channels ? job.outputs[row] : to.channels) * to.pitch;
    }
    std::int64_t i = 0;
    for (; i + (vectors_at_once - 1) * lanes<T> < from.samples; i += vectors_at_once * lanes<T>) {
      multiply_band<vectors_at_once, false>(band, from, i);
    }
    for (; i < from.samples; i += lanes<T>) multiply_band<1, false>(band, from, i);
    if (settle(band.outputs, from.samples)) continue;
    for (i = 0; i < from.samples; i += lanes<T>) multiply_band<1, true>(band, from, i);
    settle(band.outputs, from.samples);
  }
}

/// The samples of a tile with `groups` times as many vectors as are made at once.
template <class T>
constexpr std::int64_t tile_length(int groups) {
  return vectors_at_once * whole_lines<T>(1) * groups;
}

/// `values` has room for tiles of `length` samples: of the inputs, the outputs and a spare row.
template <class T>
void multiply_piece(const MatrixJob<T, Host>& job, SampleRange range, std::int64_t length,
                    T* values) {
  const int inputs = job.patches.size(0);
  const View<T> from = tile_at(values, Layout::channel_major, inputs, range, length);
  const View<T> to =
      tile_at(values + length * inputs, Layout::channel_major, job.output.channels, range, length);
  if (range.size() < length) std::fill_n(values, length * inputs, T(0));
  if (inputs > 0) gather(job.input, job.patches[0], 0, from);
  multiply_tile(job, from, to,
                {Lookahead(job.input.slice({range.stop, range.stop + length})),
                 Lookahead(job.output.slice(range))});
  copy_tile(read_only(to), job.output.slice(range));
}

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
