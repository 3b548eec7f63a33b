#include <bit>

#include "kernels/noise.cuh"
#include "launch.cuh"
#include "spikefront/detail/memory.hpp"

namespace spikefront::detail {

// Tiles are in columns of histograms, and their budget is in bytes of one sample: time-major rows
// are read a whole cache line at a time.
constinit const TuningTable TuningOf<Device>::noise{
    .operation = "noise",
    .time_major = {.usual = {.threads = 1024, .tile = 16},
                   .tile_budget = 128,
                   .threads = {512, 1024},
                   .work = {0, 128, 256, 1024},
                   .tiles = {16, 32}},
    .channel_major = {.usual = {.threads = 512, .tile = 16},
                      .threads = {512, 1024},
                      .work = {0, 128, 256, 1024},
                      .tiles = {16, 32}}};

namespace {

/// Bounds the scratch memory, which is 16 kB a channel.
constexpr int channels_at_once = 2048;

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

  const auto [searches] = scratch_arrays<DigitSearch>(context, traces.channels);
  run(context, ZeroJob{searches, traces.channels * sizeof(DigitSearch)});
  int bits_left = 8 * sizeof(T) - 1;
  for (int passes = static_cast<int>(ceil_div(bits_left, max_digit_bits)); passes > 0; --passes) {
    const Digit digit{bits_left - static_cast<int>(ceil_div(bits_left, passes)), bits_left};
    bits_left = digit.shift;
    if (steps > 0) {
      launch(context, "count_digits", count_digits<T>,
             {tiling.channel_tiles * ceil_div(steps, tiling.work), threads, shared_bytes(digit)},
             traces, searches, digit, tiling);
    }
    launch(context, "choose_digit", choose_digit<T>, {traces.channels, choice_threads}, searches,
           digit, traces.samples, noise);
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

template void run(Context<Device>&, const NoiseJob<float, Device>&);
template void run(Context<Device>&, const NoiseJob<double, Device>&);

}  // namespace spikefront::detail
