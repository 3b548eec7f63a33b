#include "kernels/mean.cuh"
#include "kernels/median_selection.cuh"
#include "kernels/median_sorting.cuh"
#include "kernels/reference_rows.cuh"
#include "reference.cuh"

namespace spikefront::detail {

namespace {

/// Turns the tables' tiles into samples.
void adapt_to_channels(const Problem& problem, std::vector<Variant>& variants) {
  // From the top of the size's class, so that all sizes that share a cache entry agree.
  Problem widest = problem;
  widest.channels = static_cast<int>(std::bit_ceil(static_cast<unsigned>(problem.channels)));
  for (Variant& variant : variants) variant.tile *= std::max(1, usual_tile(widest) / 4);
}

}  // namespace

// Tiles are in quarters of `usual_tile`. Their budget is in bytes, and for channel-major output it
// holds only where tiles split sectors. The mean has little to compute between its loads.
constinit const TuningTable TuningOf<Device>::mean{
    .operation = "mean",
    .time_major = {.tile_budget = 16 << 10,
                   .threads = {128, 256, 512, 1024},
                   .work = {1, 4},
                   .tiles = {1, 2, 4, 8, 16}},
    .channel_major = {.tile_budget = 100 << 10,
                      .threads = {128, 256, 512, 1024},
                      .work = {1, 4},
                      .tiles = {1, 2, 4, 8, 16}},
    .adapt = adapt_to_channels};
constinit const TuningTable TuningOf<Device>::median{
    .operation = "median",
    .time_major = {.tile_budget = 32 << 10,
                   .threads = {128, 256, 512, 1024},
                   .work = {1, 4},
                   .tiles = {1, 2, 4, 8, 16}},
    .channel_major = {.tile_budget = 48 << 10,
                      .threads = {128, 256, 512, 1024},
                      .work = {1, 4},
                      .tiles = {1, 2, 4, 8, 16}},
    .adapt = adapt_to_channels};

namespace {

using namespace kernels;

/// Whether traces are channel-major with few groups, and too wide for tiles of 64 bytes a row.
template <class T>
bool has_thin_tiles(const ReferenceLaunch<T>& launch, const ReferenceJob<T, Device>& job) {
  constexpr int few_groups = 8;
  return !job.input.is_time_major() && job.groups.count >= 1 && job.groups.count <= few_groups &&
         !launch.fits(64 / sizeof(T));
}

/// `estimate` is given the job with no output, and with somewhere to write the references.
template <class T, class Estimate>
void subtract_in_two_passes(Context<Device>& context, ReferenceJob<T, Device> job,
                            Estimate estimate) {
  const std::int64_t samples = job.input.samples;
  if (job.reference.data == nullptr) {
    const auto [references] = scratch_arrays<T>(context, job.groups.count * samples);
    job.reference = channel_major<Device>(references, job.groups.count, samples)
                        .starting_at(job.input.first_sample);
  }
  ReferenceJob<T, Device> first_pass = job;
  first_pass.output = {};
  estimate(first_pass);
  const std::int64_t pieces = ceil_div(samples + line_values<T>, row_piece);
  launch(context, "subtract_from_rows", subtract_from_rows<T>,
         {pieces * job.input.channels, row_threads}, job, static_cast<unsigned>(pieces));
}

template <class T>
void subtract_mean(Context<Device>& context, const ReferenceJob<T, Device>& job) {
  const ReferenceLaunch<T> launch(context, job, TuningOf<Device>::mean);
  if (has_thin_tiles(launch, job)) {
    subtract_in_two_passes(context, job, [&](const ReferenceJob<T, Device>& pass) {
      detail::launch(
          context, "mean_of_rows", mean_of_rows<T>,
          {ceil_div(pass.input.samples, warp_size) * pass.groups.count, row_mean_threads}, pass);
    });
  } else if (job.groups.largest <= 64 && launch.fits()) {
    launch.template in_shared_memory<ThreadMean>();
  } else {
    launch.template in_any_memory<WarpMean>();
  }
}

template <class T, int PerLane>
using HeldSelection =
    SelectionMedian<HeldValues<T, PerLane>, PerLane * sizeof(T) <= 64 ? 1024 : 512>;

template <class T>
void select_median(const ReferenceLaunch<T>& launch, int size) {
  constexpr bool is_float = sizeof(T) == 4;
  if (launch.fits()) {
    if (size <= 4) return launch.template in_shared_memory<NetworkMedian<4>>();
    if (size <= 16) return launch.template in_shared_memory<NetworkMedian<16>>();
    if (size <= 32) return launch.template in_shared_memory<NetworkMedian<32>>();
    if (size <= 64) return launch.template in_shared_memory<NetworkMedian<64>>();
    if constexpr (is_float) {
      if (size <= 96) return launch.template in_shared_memory<NetworkMedian<96>>();
    }
    if (size <= 6 * warp_size) return launch.template in_shared_memory<HeldSelection<T, 6>>();
    if (size <= 12 * warp_size) return launch.template in_shared_memory<HeldSelection<T, 12>>();
    if (size <= 16 * warp_size) return launch.template in_shared_memory<HeldSelection<T, 16>>();
    if constexpr (is_float) {
      if (size <= 32 * warp_size) return launch.template in_shared_memory<HeldSelection<T, 32>>();
    }
  }
  launch.template in_any_memory<SelectionMedian<TileValues<T>, 1024>>();
}

template <class T>
void subtract_median(Context<Device>& context, const ReferenceJob<T, Device>& job) {
  const ReferenceLaunch<T> launch(context, job, TuningOf<Device>::median);
  const int size = job.groups.largest;
  if (job.algorithm == MedianAlgorithm::rank_count) {
    launch.template in_any_memory<RankCountMedian>();
  } else if (job.algorithm == MedianAlgorithm::bitonic) {
    launch.template in_any_memory<BitonicMedian>(BitonicMedian::padded_size(size));
  } else if (has_thin_tiles(launch, job) && splits_sectors(job.output) && launch.fits()) {
    subtract_in_two_passes(context, job, [&](const ReferenceJob<T, Device>& pass) {
      select_median(ReferenceLaunch<T>(context, pass, TuningOf<Device>::median), size);
    });
  } else {
    select_median(launch, size);
  }
}

}  // namespace

template <class T>
void run(Context<Device>& context, const ReferenceJob<T, Device>& job) {
  job.method == Reference::mean ? subtract_mean(context, job) : subtract_median(context, job);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(ReferenceJob);

}  // namespace spikefront::detail
