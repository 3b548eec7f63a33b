#include "kernels/hum.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const HumPilotJob<T, Device>& job) {
  launch(context, "project_pilot", kernels::project_pilot<T>,
         overlapping(covering(job.samples.size())), job);
}

template <class T>
void run(Context<Device>& context, const HumPhaseJob<T, Device>& job) {
  launch(context, "match_hum", kernels::match_hum<T>, overlapping({job.blocks(), job.bins}), job);
}

template <class T>
void run(Context<Device>& context, const SubtractHumJob<T, Device>& job) {
  const bool by_frame = job.input.is_time_major();
  const int samples = by_frame ? kernels::hum_frames : kernels::hum_samples_in_a_row;
  launch(context, "subtract_hum",
         by_frame ? kernels::subtract_hum<T, true> : kernels::subtract_hum<T, false>,
         overlapping({ceil_div(job.input.samples, samples), kernels::hum_threads}), job);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(HumPilotJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(HumPhaseJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(SubtractHumJob);

}  // namespace spikefront::detail
