// Works on channel-major tiles, with a sample to each lane.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/local_reference.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include "cpu/centres-inl.hpp"
#include "spikefront/detail/local_reference.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// The usual rings are small enough to be sorted in registers.
constexpr int small_ring = 8;

/// The exchanges that put ranks 3 and 4 of eight values in their places.
constexpr std::array<std::array<int, 2>, 17> to_the_middle{{{0, 2},
                                                            {1, 3},
                                                            {4, 6},
                                                            {5, 7},
                                                            {0, 4},
                                                            {1, 5},
                                                            {2, 6},
                                                            {3, 7},
                                                            {0, 1},
                                                            {2, 3},
                                                            {4, 5},
                                                            {6, 7},
                                                            {2, 4},
                                                            {3, 5},
                                                            {1, 4},
                                                            {3, 6},
                                                            {3, 4}}};

template <class T>
constexpr std::array<T, chunk_samples> chunk_of(T value) {
  std::array<T, chunk_samples> chunk{};
  chunk.fill(value);
  return chunk;
}

/// Padding with both infinities in turn keeps the middle at a fixed place.
template <class T>
void medians_in_registers(const View<const T>& chunk, Members ring, T* medians) {
  static constexpr std::array padding{chunk_of(-infinity<T>), chunk_of(infinity<T>)};
  const T* rows[small_ring];
  for (int m = 0; m < small_ring; ++m) {
    rows[m] = m < ring.size ? chunk.data + ring[m] * chunk.pitch : padding[m % 2].data();
  }
  const Full<T> d;
  for (std::int64_t i = 0; i < chunk.samples; i += lanes<T>) {
    hn::Vec<Full<T>> values[small_ring];
    auto has_nan = hn::FirstN(d, 0);
#pragma GCC unroll 8
    for (int m = 0; m < small_ring; ++m) {
      values[m] = hn::LoadU(d, rows[m] + i);
      has_nan = hn::Or(has_nan, hn::IsNaN(values[m]));
    }
#pragma GCC unroll 17
    for (const auto& [low, high] : to_the_middle) {
      const auto least = hn::Min(values[low], values[high]);
      values[high] = hn::Max(values[low], values[high]);
      values[low] = least;
    }
    auto median = values[3];
    if (ring.size % 2 == 0) median = hn::Mul(hn::Add(median, values[4]), hn::Set(d, T(0.5)));
    median = hn::IfThenElse(has_nan, hn::Set(d, not_a_number<T>), hn::Add(median, hn::Zero(d)));
    hn::Store(median, d, medians + i);
  }
}

template <class T>
void means_in_order(const View<const T>& chunk, Members ring, T* means) {
  const Full<T> d;
  for (std::int64_t i = 0; i < chunk.samples; i += lanes<T>) {
    auto sum = hn::Zero(d);
    for (int m = 0; m < ring.size; ++m) {
      sum = hn::Add(sum, hn::Load(d, chunk.data + ring[m] * chunk.pitch + i));
    }
    hn::Store(hn::Div(sum, hn::Set(d, static_cast<T>(ring.size))), d, means + i);
  }
}

/// For up to `chunk_samples` samples, in rows that have room for whole vectors.
template <class T>
void find_centres(const View<const T>& chunk, Members ring, Reference method, T* scratch,
                  T* centres) {
  if (ring.size == 0) {
    std::fill_n(centres, chunk.samples, T(0));
  } else if (method == Reference::mean) {
    means_in_order(chunk, ring, centres);
  } else if (ring.size <= small_ring) {
    medians_in_registers(chunk, ring, centres);
  } else if (ring.size <= largest_sorted_group) {
    medians_by_sorting(chunk, ring, scratch, centres);
  } else {
    Lookahead nothing;
    for (std::int64_t i = 0; i * select_batch < chunk.samples; ++i) {
      medians_by_search(chunk.slice(piece_of(chunk.range(), select_batch, i)), ring, scratch,
                        centres + i * select_batch, nothing);
    }
  }
}

/// Writes each channel's centres to `to`, and then its values less those.
template <class T>
void reference_tile(const LocalReferenceJob<T, Host>& job, const View<const T>& from,
                    const View<T>& to, T* scratch, Lookahead ahead) {
  const std::int64_t lines = ceil_div(ahead.lines(), from.channels);
  for (int channel = 0; channel < from.channels; ++channel) {
    ahead.fetch(lines);
    const T* const values = from.data + channel * from.pitch;
    T* const row = to.data + channel * to.pitch;
    for (std::int64_t i = 0; i * chunk_samples < from.samples; ++i) {
      find_centres(from.slice(piece_of(from.range(), chunk_samples, i)),
                   {job.rings[channel], job.rings.size(channel)}, job.method, scratch,
                   row + i * chunk_samples);
    }
    for_each_vector<T>(from.samples, [=](auto d, std::int64_t i) HWY_ATTR {
      hn::StoreU(hn::Sub(hn::LoadU(d, values + i), hn::LoadU(d, row + i)), d, row + i);
    });
  }
}

template <class T>
void execute(Context<Host>& context, const LocalReferenceJob<T, Host>& job) {
  const int channels = job.input.channels;
  // Channel-major rows must be long enough for memory to deliver them at full speed.
  const std::int64_t length = chunk_samples * (job.input.is_time_major() ? 1 : 4);
  const std::int64_t pitch = tile_pitch<T>(length);
  const std::int64_t tile_size = channels * pitch;
  const std::int64_t size = 2 * tile_size + centres_scratch<T>(job.rings.longest);
  const Team team(context, ceil_div(job.input.samples, length),
                  length * (channels + job.rings.offsets[channels]) * std::int64_t{sizeof(T)});
  const auto [scratch] = scratch_arrays<T>(context, size * team.size());
  team.for_each([&](std::int64_t piece, int worker) {
    const SampleRange range = piece_of(job.input.range(), length, piece);
    T* const values = scratch + worker * size;
    const View<T> from = tile_at(values, Layout::channel_major, channels, range, pitch);
    const View<T> to = tile_at(values + tile_size, Layout::channel_major, channels, range, pitch);
    if (range.size() % lanes<T> != 0) std::fill_n(values, tile_size, T(0));
    copy_tile(job.input.slice(range), from);
    reference_tile(job, read_only(from), to, values + 2 * tile_size,
                   Lookahead(job.input.slice({range.stop, range.stop + length})));
    copy_tile(read_only(to), job.output.slice(range));
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(LocalReferenceJob)
#endif
