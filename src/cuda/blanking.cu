#include "kernels/blanking.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class In>
void run(Context<Device>& context, const FlagFramesJob<In, Device>& job) {
  constexpr int pack = kernels::pack_size<In>;
  if (job.frames.is_time_major()) {
    const std::int64_t warps = ceil_div(job.frames.samples, kernels::frames_per_warp * pack) * pack;
    launch(context, "flag_frames_by_warp", kernels::flag_frames_by_warp<In>,
           covering(warps * kernels::warp_size), job);
  } else {
    constexpr int frames = pack * kernels::warp_size;
    const std::int64_t packed =
        kernels::rows_are_aligned(job.frames) ? job.frames.samples / frames : 0;
    const std::int64_t rest = ceil_div(job.frames.samples - packed * frames, kernels::warp_size);
    launch(context, "flag_frames_by_block", kernels::flag_frames_by_block<In>,
           {packed + rest, kernels::flag_threads}, job, packed);
  }
}

template <class In>
void run(Context<Device>& context, const StillShanksJob<In, Device>& job) {
  launch(context, "flag_still_shanks", kernels::flag_still_shanks<In>,
         overlapping(covering(job.probes() * job.shanks.count * kernels::warp_size)), job);
}

void run(Context<Device>& context, const MarkJob<Device>& job) {
  launch(context, "mark_blanks", kernels::mark_blanks<MarkJob<Device>>,
         overlapping(covering(job.mask.samples)), job);
}

template <class T>
void run(Context<Device>& context, const BlankJob<T, Device>& job) {
  launch(context, "blank_samples", kernels::blank_samples<T>,
         overlapping(covering(job.traces.samples)), job);
}

template void run(Context<Device>&, const FlagFramesJob<std::int16_t, Device>&);
template void run(Context<Device>&, const StillShanksJob<std::int16_t, Device>&);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(FlagFramesJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(StillShanksJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(BlankJob);

}  // namespace spikefront::detail
