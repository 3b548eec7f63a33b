// Assembles the matrix of each step from the table, as the bands that any matrix is multiplied in.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/correction.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include "cpu/bands-inl.hpp"
#include "spikefront/detail/correction.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// Room for the bands of one step.
template <class T>
struct Assembly {
  std::int64_t* offsets;
  std::int32_t* slots;
  T* weights;
};

/// Merges the inputs of each band's rows, which ascend.
template <class T>
void assemble(const CorrectionJob<T, Host>& job, std::int64_t step, const Assembly<T>& bands) {
  const RowTable& table = job.inputs;
  std::int64_t columns = bands.offsets[0] = 0;
  for (int first = 0; first < job.input.channels; first += band_height) {
    std::array<std::int64_t, band_height> next{};
    std::array<std::int64_t, band_height> stop{};
    for (int r = 0; r < std::min(band_height, job.input.channels - first); ++r) {
      const std::int32_t row = job.row_of(first + r, step);
      next[r] = table.offsets[row];
      stop[r] = table.offsets[row + 1];
    }
    const auto input_of = [&](int r) {
      return next[r] < stop[r] ? table.entries[next[r]] : INT32_MAX;
    };
    for (; next != stop; ++columns) {
      std::int32_t slot = INT32_MAX;
      for (int r = 0; r < band_height; ++r) slot = std::min(slot, input_of(r));
      bands.slots[columns] = slot;
      for (int r = 0; r < band_height; ++r)
        bands.weights[columns * band_height + r] = input_of(r) == slot ? job.weights[next[r]++] : 0;
    }
    bands.offsets[first / band_height + 1] = columns;
  }
}

template <class T>
void execute(Context<Host>& context, const CorrectionJob<T, Host>& job) {
  const int channels = job.input.channels;
  const auto band_count = static_cast<int>(ceil_div(channels, band_height));
  const std::int64_t length = tile_length<T>(job.input.is_time_major() ? 1 : 4);
  const std::int64_t size = length * (2 * channels + 1);
  const std::int64_t most_columns =
      whole_lines<std::int32_t>(std::int64_t{channels} * job.inputs.longest);
  const Team team(context, job.steps(),
                  std::min<std::int64_t>(job.input.samples, correction_step) * most_columns / 2);
  const auto [values, offsets, slots, weights] = scratch_arrays<T, std::int64_t, std::int32_t, T>(
      context, size * team.size(), std::int64_t{band_count + 1} * team.size(),
      most_columns * team.size(), most_columns * band_height * team.size());
  const std::array<std::int64_t, 2> all_places{0, channels};
  team.for_each([&](std::int64_t step, int worker) {
    const SampleRange samples = job.samples_of(step);
    if (samples.empty()) return;
    const Assembly<T> bands{offsets + worker * (band_count + 1), slots + worker * most_columns,
                            weights + worker * most_columns * band_height};
    assemble(job, step, bands);
    const MatrixJob<T, Host> matrix{job.input,
                                    job.output,
                                    job.channels,
                                    {all_places.data(), job.channels, 1, channels},
                                    {bands.offsets, bands.slots, band_count, channels},
                                    bands.weights};
    for (std::int64_t start = samples.start; start < samples.stop; start += length) {
      multiply_piece(matrix, {start, std::min(start + length, samples.stop)}, length,
                     values + worker * size);
    }
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(CorrectionJob)
#endif
