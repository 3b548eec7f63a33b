#include "kernels/peaks.cuh"
#include "search.cuh"

namespace spikefront::detail {

constinit const TuningTable TuningOf<Device>::peaks{
    .operation = "peaks",
    .time_major = {.usual = {.threads = 128, .work = 32},
                   .threads = {128, 256, 512},
                   .work = {16, 32, 64, 256, 1024, 4096}},
    .channel_major = {.usual = {.threads = 128, .work = 32},
                      .threads = {128, 256, 512},
                      .work = {16, 32, 64, 256, 1024, 4096}}};

template <class T>
void run(Context<Device>& context, const PeaksJob<T, Device>& job) {
  search(context, TuningOf<Device>::peaks, kernels::PeakRule<T>{job});
}

template void run(Context<Device>&, const PeaksJob<float, Device>&);
template void run(Context<Device>&, const PeaksJob<double, Device>&);

}  // namespace spikefront::detail
