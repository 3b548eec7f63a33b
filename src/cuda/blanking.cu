#include "kernels/blanking.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class In>
void run(Context<Device>& context, const FlagFramesJob<In, Device>& job) {
  if (job.stored.is_time_major()) {
    constexpr int pack = kernels::pack_size<In>;
    const std::int64_t warps = ceil_div(job.stored.samples, kernels::frames_per_warp * pack) * pack;
    launch(context, "flag_frames_by_warp", kernels::flag_frames_by_warp<In>,
           covering(warps * kernels::warp_size), job);
  } else {
    constexpr int width = kernels::frames_per_thread<In>;
    const std::int64_t packs =
        kernels::rows_are_aligned(job.stored) ? job.stored.samples / width : 0;
    launch(context, "flag_frames_by_thread", kernels::flag_frames_by_thread<In>,
           covering(job.stored.samples - packs * (width - 1), 64), job, packs);
  }
}

void run(Context<Device>& context, const MarkJob<Device>& job) {
  launch(context, "mark_blanks", kernels::mark_blanks<MarkJob<Device>>, covering(job.mask.samples),
         job);
}

template <class T>
void run(Context<Device>& context, const BlankJob<T, Device>& job) {
  launch(context, "blank_samples", kernels::blank_samples<T>, covering(job.traces.samples), job);
}

template void run(Context<Device>&, const FlagFramesJob<std::int16_t, Device>&);
template void run(Context<Device>&, const FlagFramesJob<float, Device>&);
template void run(Context<Device>&, const FlagFramesJob<double, Device>&);
template void run(Context<Device>&, const BlankJob<float, Device>&);
template void run(Context<Device>&, const BlankJob<double, Device>&);

}  // namespace spikefront::detail
