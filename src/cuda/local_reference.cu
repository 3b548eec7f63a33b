#include "kernels/local_reference.cuh"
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
    if (job.rings.longest <= 24) return subtract_rings<SortedRing<24>, T>;
    if (job.rings.longest <= 32) return subtract_rings<SortedRing<32>, T>;
    if (job.rings.longest <= 48) return subtract_rings<SortedRing<48>, T>;
  }
  return subtract_rings<BisectedRing, T>;
}

}  // namespace

template <class T>
void run(Context<Device>& context, const LocalReferenceJob<T, Device>& job) {
  using namespace kernels;
  // The runs of a channel-major team interleave, so that a warp reads values that adjoin.
  const int lanes = job.input.is_time_major() ? 1 : warp_size;
  const ChannelTiles tiles(job.input.channels, ring_threads, lanes);
  const std::int64_t runs = ceil_div(job.input.samples, std::int64_t{ring_run} * lanes);
  launch(context, "subtract_rings", kernel_for(job), {tiles.blocks(runs), ring_threads}, job,
         tiles);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(LocalReferenceJob);

}  // namespace spikefront::detail
