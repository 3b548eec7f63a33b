// Gathers the magnitudes of a few channels into rows, and selects the middles of each.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/noise.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include "cpu/select-inl.hpp"
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/noise.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

template <class T>
void take_magnitudes(T* values, std::int64_t size) {
  for_each_vector<T>(size, [&](auto d, std::int64_t i) HWY_ATTR {
    hn::StoreU(hn::Abs(hn::LoadU(d, values + i)), d, values + i);
  });
}

template <class T>
void execute(Context<Host>& context, const NoiseJob<T, Host>& job) {
  constexpr std::int64_t most_scratch = 64 << 20;
  const View<const T>& traces = job.traces;
  if (traces.samples == 0) {
    std::fill_n(job.noise, traces.channels, not_a_number<T>);
    return;
  }
  // Time-major channels go together if they share cache lines, as far as memory and threads allow.
  const std::int64_t pitch = tile_pitch<T>(traces.samples);
  const std::int64_t row_bytes = pitch * std::int64_t{sizeof(T)};
  const TuningTable& table = TuningOf<Host>::noise;
  const std::int64_t usual = table.in(traces.layout).usual_tile(sizeof(T));
  const std::int64_t wanted =
      traces.is_time_major() ? choose_tile(context, table, traces, usual) : usual;
  const std::int64_t allowed = std::min<std::int64_t>(traces.channels, most_scratch / row_bytes);
  const int width =
      static_cast<int>(std::clamp<std::int64_t>(allowed / context.threads(), 1, wanted));
  const Team team(context, ceil_div(traces.channels, width), 2 * row_bytes * width);
  const auto [tiles] = scratch_arrays<T>(context, width * pitch * team.size());
  team.for_each([&](std::int64_t strip, int worker) {
    const int first = static_cast<int>(strip) * width;
    const int count = std::min(width, traces.channels - first);
    const View<T> tile = tile_at(tiles + worker * pitch * width, Layout::channel_major, count,
                                 traces.range(), pitch);
    copy_tile(channels_of(traces, first, count), tile);
    for (int c = 0; c < count; ++c) {
      const View<T> row = channels_of(tile, c, 1);
      take_magnitudes(row.data, row.samples);
      Middles<T> middles;
      Lookahead nothing;
      select_middles(read_only(row), &middles, nothing);
      job.noise[first + c] = noise_of_middles(middles.lower, middles.upper, row.samples);
    }
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

// Tiles are in channels, and their budget is in bytes of one sample.
constinit const TuningTable TuningOf<Host>::noise{
    .operation = "noise",
    .time_major = {.tile_budget = cache_line, .tiles = {4, 8, 16, 32}},
    .channel_major = {.usual = {.tile = 1}}};

}  // namespace spikefront::detail
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(NoiseJob)
#endif
