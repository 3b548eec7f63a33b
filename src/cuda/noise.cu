#include <bit>

#include "kernels/noise.cuh"
#include "launch.cuh"
#include "spikefront/detail/memory.hpp"

namespace spikefront::detail {

// Tiles are in columns of histograms, and their budget is in bytes of one sample: time-major rows
// are read a whole cache line at a time. Three blocks of 384 threads fit the registers.
constinit const TuningTable TuningOf<Device>::noise{
    .operation = "noise",
    .time_major = {.usual = {.threads = 1024, .tile = 16},
                   .tile_budget = 128,
                   .threads = {512, 1024},
                   .work = {0, 256},
                   .tiles = {16, 32}},
    .channel_major = {.usual = {.threads = 384, .tile = 16},
                      .threads = {512, 1024},
                      .work = {0, 256},
                      .tiles = {16}}};

namespace {

/// Bounds the scratch memory, which is 16 kB a channel.
constexpr int channels_at_once = 2048;
constexpr std::size_t most_list_bytes = 64 << 20;

template <class T>
void select_noise(Context<Device>& context, const Traces<const T, Device>& traces, T* noise,
                  const Variant& variant) {
  using namespace kernels;
  const DeviceState& device = context.state();
  const Policy& policy = TuningOf<Device>::noise.in(traces.layout);
  const bool is_narrow = traces.channels <= policy.usual.tile;
  const int threads = chosen(variant.threads, policy.usual.threads);
  HistogramTiling tiling{.columns = chosen(variant.tile, is_narrow ? policy.usual.tile
                                                                   : policy.usual_tile(sizeof(T)))};
  const auto shared_bytes = [&](Digit digit) {
    return tiling.words(digit) * sizeof(std::uint32_t);
  };
  while (shared_bytes({0, max_digit_bits}) > device.max_shared_bytes) tiling.columns /= 2;
  const auto padded_channels =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(traces.channels)));
  tiling.channels = traces.is_time_major() ? std::min(tiling.columns, padded_channels) : 1;
  tiling.channel_tiles = static_cast<unsigned>(ceil_div(traces.channels, tiling.channels));

  // By default the blocks make whole waves, and few of them: each has histograms to clear and add.
  const std::int64_t blocks = std::int64_t{threads > 512 ? 1 : 3} * device.multiprocessors;
  const std::int64_t steps = ceil_div(traces.samples, threads / tiling.channels);
  const std::int64_t usual_work =
      ceil_div(steps, std::max<std::int64_t>(1, blocks / tiling.channel_tiles));
  const int most_work = max_histogram_count / (threads / tiling.columns);
  tiling.work = std::clamp(chosen(variant.work, std::min<std::int64_t>(usual_work, most_work)), 16,
                           most_work);

  const std::int64_t grid = tiling.channel_tiles * ceil_div(steps, tiling.work);
  // A first digit leaves up to 5% of Gaussian noise.
  const std::int64_t lists = std::max<std::int64_t>(1, grid * threads);
  const auto room = static_cast<int>(
      std::min<std::int64_t>(tiling.work / 8 + 16, most_list_bytes / sizeof(T) / lists));
  const auto [searches, ends, values] =
      scratch_arrays<DigitSearch, int, T>(context, traces.channels, lists, lists * room);
  const auto bytes = reinterpret_cast<char*>(values) - reinterpret_cast<char*>(searches);
  run(context, ZeroJob{searches, static_cast<std::size_t>(bytes)});
  int bits_left = 8 * sizeof(T) - 1;
  for (int passes = static_cast<int>(ceil_div(bits_left, max_digit_bits)); passes > 0; --passes) {
    const Digit digit{bits_left - static_cast<int>(ceil_div(bits_left, passes)), bits_left};
    bits_left = digit.shift;
    const bool makes_lists = digit.prefix_shift < 8 * int{sizeof(T)} - 1 && passes > 1;
    if (steps > 0) {
      launch(context, "count_digits", count_digits<T>,
             LaunchShape{.blocks = grid,
                         .threads = threads,
                         .shared_bytes = shared_bytes(digit),
                         .overlaps = true},
             traces, searches, digit, tiling, {values, ends, makes_lists ? room : 0});
    }
    launch(context, "choose_digit", choose_digit<T>,
           LaunchShape{.blocks = traces.channels, .threads = choice_threads, .overlaps = true},
           searches, digit, traces.samples, noise);
  }
}

}  // namespace

template <class T>
void run(Context<Device>& context, const NoiseJob<T, Device>& job) {
  const Variant variant = choose_variant(context, problem_of(TuningOf<Device>::noise, job.traces));
  for (int first = 0; first < job.traces.channels; first += channels_at_once) {
    Traces<const T, Device> part = job.traces;
    part.channels = std::min(channels_at_once, job.traces.channels - first);
    if (part.samples > 0) part.data += first * part.channel_stride();
    select_noise(context, part, job.noise + first, variant);
  }
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(NoiseJob);

}  // namespace spikefront::detail
