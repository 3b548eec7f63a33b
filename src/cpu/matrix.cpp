// Works on channel-major tiles, with a sample to each lane. A band's rows times a few vectors of
// samples stay in registers while its columns go by.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matrix.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

constexpr int rows = band_rows<Host>;
/// With the values and a weight, their sums fill the 16 registers of AVX2.
constexpr int vectors_at_once = 3;

/// Multiplies `Vectors` vectors of samples by one band. Returns whether any sum is NaN.
template <int Vectors, bool SkipsZeros, class T>
HWY_INLINE bool multiply_band(const MatrixJob<T, Host>& job, int band, const T* from, T* to,
                              std::int64_t pitch) {
  const Full<T> d;
  hn::Vec<Full<T>> sums[rows][Vectors];
  for (auto& row : sums) {
    for (auto& sum : row) sum = hn::Zero(d);
  }
  const std::int32_t* const last = job.slots[band + 1];
  const T* weights = job.weights + job.slots.offsets[band] * rows;
  for (const std::int32_t* slot = job.slots[band]; slot != last; ++slot, weights += rows) {
    hn::Vec<Full<T>> values[Vectors];
    for (int v = 0; v < Vectors; ++v) values[v] = hn::Load(d, from + *slot * pitch + v * lanes<T>);
    for (int r = 0; r < rows; ++r) {
      if (SkipsZeros && weights[r] == 0) continue;
      const auto weight = hn::Set(d, weights[r]);
      for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add(weight, values[v], sums[r][v]);
    }
  }
  auto total = hn::Zero(d);
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) {
    if (band * rows + r >= job.output.channels) break;
    T* const row = to + job.outputs[band * rows + r] * pitch;
    auto of_row = hn::Zero(d);
    for (int v = 0; v < Vectors; ++v) {
      // Adding zero turns -0 into +0, as the zeros of a band may or may not have done.
      hn::Store(hn::Add(sums[r][v], hn::Zero(d)), d, row + v * lanes<T>);
      of_row = hn::Add(of_row, sums[r][v]);
    }
    total = hn::Add(total, of_row);
  }
  return !hn::AllFalse(d, hn::IsNaN(total));
}

/// The rows of both tiles have room for whole vectors.
template <class T>
void multiply_tile(const MatrixJob<T, Host>& job, const View<T>& from, const View<T>& to,
                   Lookahead ahead) {
  const std::int64_t lines = ceil_div(ahead.lines(), job.slots.count);
  for (int band = 0; band < job.slots.count; ++band) {
    ahead.fetch(lines);
    bool has_nan = false;
    std::int64_t i = 0;
    for (; i + (vectors_at_once - 1) * lanes<T> < from.samples; i += vectors_at_once * lanes<T>) {
      has_nan |=
          multiply_band<vectors_at_once, false>(job, band, from.data + i, to.data + i, to.pitch);
    }
    for (; i < from.samples; i += lanes<T>) {
      has_nan |= multiply_band<1, false>(job, band, from.data + i, to.data + i, to.pitch);
    }
    for (i = 0; has_nan && i < from.samples; i += lanes<T>) {
      multiply_band<1, true>(job, band, from.data + i, to.data + i, to.pitch);
    }
  }
}

template <class T>
void execute(Context<Host>& context, const MatrixJob<T, Host>& job) {
  // Channel-major rows must be long enough for memory to deliver them at full speed.
  const std::int64_t length =
      vectors_at_once * whole_lines<T>(1) * (job.input.is_time_major() ? 1 : 5);
  const int inputs = job.patches.size(0);
  const std::int64_t size = length * (inputs + job.output.channels);
  const std::int64_t columns = job.slots.offsets[job.slots.count];
  const Team team(context, ceil_div(job.input.samples, length),
                  (size + length * columns / 2) * std::int64_t{sizeof(T)});
  const auto [scratch] = scratch_arrays<T>(context, size * team.size());
  team.for_each([&](std::int64_t piece, int worker) {
    const SampleRange range = piece_of(job.input.range(), length, piece);
    T* const values = scratch + worker * size;
    const View<T> from = tile_at(values, Layout::channel_major, inputs, range, length);
    const View<T> to = tile_at(values + length * inputs, Layout::channel_major, job.output.channels,
                               range, length);
    if (range.size() < length) std::fill_n(values, length * inputs, T(0));
    if (inputs > 0) gather(job.input, job.patches[0], 0, from);
    multiply_tile(job, from, to, Lookahead(job.input.slice({range.stop, range.stop + length})));
    copy_tile(read_only(to), job.output.slice(range));
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

template <class T>
void run(Context<Host>& context, const MatrixJob<T, Host>& job) {
  SPIKEFRONT_EXECUTE(context, job);
}

template void run(Context<Host>&, const MatrixJob<float, Host>&);
template void run(Context<Host>&, const MatrixJob<double, Host>&);

}  // namespace spikefront::detail
#endif
