#include "kernels/artefacts.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const FlagArtefactsJob<T, Device>& job) {
  if (job.traces.is_time_major()) {
    const std::int64_t warps = ceil_div(job.referenced.samples, kernels::searched_per_warp);
    launch(context, "flag_artefacts_by_warp", kernels::flag_artefacts_by_warp<T>,
           overlapping(covering(warps * kernels::warp_size, 128)), job);
  } else {
    launch(context, "flag_artefacts_by_block", kernels::flag_artefacts_by_block<T>,
           overlapping(
               {ceil_div(job.referenced.samples, kernels::warp_size), kernels::searching_threads}),
           job);
  }
}

void run(Context<Device>& context, const MarkArtefactsJob<Device>& job) {
  launch(context, "mark_artefacts", kernels::mark_artefacts<MarkArtefactsJob<Device>>,
         overlapping(covering(job.sources.size())), job);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(FlagArtefactsJob);

}  // namespace spikefront::detail
