#include "kernels/local_reference.cuh"
#include "launch.cuh"

namespace spikefront::detail {
namespace {

template <Layout Order, class T>
void subtract_in(Context<Device>& context, const LocalReferenceJob<T, Device>& job) {
  using namespace kernels;
  const int largest = job.rings.longest;
  const auto kernel = job.method == Reference::mean ? subtract_rings<RingMean, T, Order>
                      : largest <= 8                ? subtract_rings<SortedRing<8>, T, Order>
                      : largest <= 16               ? subtract_rings<SortedRing<16>, T, Order>
                      : largest <= 32               ? subtract_rings<SortedRing<32>, T, Order>
                      : largest <= 48               ? subtract_rings<SortedRing<48>, T, Order>
                                                    : subtract_rings<BisectedRing, T, Order>;
  constexpr int step = RingRun<T, Order>::step;
  constexpr int teams = ring_threads / step;
  const ChannelTiles tiles(job.input.channels, std::min(teams, warp_size));
  launch(context, "subtract_rings", kernel,
         {tiles.blocks(ceil_div(job.input.samples, ring_run * step), teams), ring_threads}, job,
         tiles);
}

}  // namespace

template <class T>
void run(Context<Device>& context, const LocalReferenceJob<T, Device>& job) {
  if (job.input.is_time_major()) {
    subtract_in<Layout::time_major>(context, job);
  } else {
    subtract_in<Layout::channel_major>(context, job);
  }
}

template void run(Context<Device>&, const LocalReferenceJob<float, Device>&);
template void run(Context<Device>&, const LocalReferenceJob<double, Device>&);

}  // namespace spikefront::detail
