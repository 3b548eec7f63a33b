#include "kernels/local_reference.cuh"
#include "kernels/ring_patches.cuh"
#include "launch.cuh"

namespace spikefront::detail {
namespace {

template <class T>
auto kernel_for(const LocalReferenceJob<T, Device>& job) {
  using namespace kernels;
  if (job.method == Reference::mean) return subtract_rings<RingMean, T>;
  if (job.input.sample_stride() <= max_sorted_stride<T>) {
    if (job.rings.longest <= 8) return subtract_rings<SortedRing<8>, T>;
    if (job.rings.longest <= 16) return subtract_rings<SortedRing<16>, T>;
    if (job.rings.longest <= longest_sorted_ring)
      return subtract_rings<SortedRing<longest_sorted_ring>, T>;
  }
  return subtract_rings<BisectedRing, T>;
}

template <int PerLane, class T>
void subtract_by_patches(Context<Device>& context, const LocalReferenceJob<T, Device>& job) {
  using Tile = kernels::PatchTile<T, PerLane>;
  launch(context, "subtract_patch_medians", kernels::subtract_patch_medians<T, PerLane>,
         {ceil_div(job.input.samples, Tile::samples) * job.patches.count, kernels::patch_threads,
          sizeof(Tile)},
         job);
}

}  // namespace

template <class T>
void run(Context<Device>& context, const LocalReferenceJob<T, Device>& job) {
  using namespace kernels;
  if (job.method == Reference::median && job.patches.count > 0) {
    const std::int64_t per_lane = ceil_div(job.patches.most_inputs, warp_size);
    if (per_lane <= 3) return subtract_by_patches<3>(context, job);
    if (per_lane <= 4) return subtract_by_patches<4>(context, job);
    if (per_lane <= 6) return subtract_by_patches<6>(context, job);
    return subtract_by_patches<RingPatch::most_inputs / warp_size>(context, job);
  }
  // The runs of a channel-major team interleave, so that a warp reads values that adjoin.
  const int lanes = job.input.is_time_major() ? 1 : warp_size;
  const ChannelTiles tiles(job.input.channels, ring_threads, lanes);
  const std::int64_t runs = ceil_div(job.input.samples, std::int64_t{ring_run} * lanes);
  launch(context, "subtract_rings", kernel_for(job), {tiles.blocks(runs), ring_threads}, job,
         tiles);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(LocalReferenceJob);

}  // namespace spikefront::detail
