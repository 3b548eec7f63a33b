#include "kernels/fir.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const FirJob<T, Device>& job) {
  using namespace kernels;
  const Traces<T, Device>& output = job.output;
  if (output.is_time_major()) {
    const ChannelTiles tiles(output.channels, fir_threads);
    const std::int64_t runs = ceil_div(output.samples, time_major_fir_run<T>);
    launch(context, "fir_time_major", fir_time_major<T>, {tiles.blocks(runs), fir_threads}, job,
           tiles);
  } else {
    constexpr int warps = fir_threads / warp_size;
    const std::int64_t intervals = ceil_div(output.samples, fir_interval<T>);
    launch(context, "fir_channel_major", fir_channel_major<T>,
           {ceil_div(intervals * output.channels, warps), fir_threads,
            sizeof(T) * warps * (fir_interval<T> + job.length - 1)},
           job, intervals);
  }
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(FirJob);

}  // namespace spikefront::detail
