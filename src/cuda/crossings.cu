#include "kernels/crossings.cuh"
#include "search.cuh"

namespace spikefront::detail {

constinit const TuningTable TuningOf<Device>::crossings{
    .operation = "crossings",
    .time_major = {.usual = {.threads = 128, .work = 32},
                   .threads = {128, 256, 512},
                   .work = {16, 32, 64, 256, 1024, 4096}},
    .channel_major = {.usual = {.threads = 128, .work = 32},
                      .threads = {128, 256, 512},
                      .work = {16, 32, 64, 256, 1024, 4096}}};

template <class T>
void run(Context<Device>& context, const CrossingsJob<T, Device>& job) {
  search(context, TuningOf<Device>::crossings, kernels::CrossingRule<T>{job});
}

template <class T>
void run(Context<Device>& context, const ExtremaJob<T, Device>& job) {
  launch(context, "find_extrema", kernels::find_extrema<T>,
         covering(job.stretches.size() * kernels::warp_size), job);
}

template void run(Context<Device>&, const CrossingsJob<float, Device>&);
template void run(Context<Device>&, const CrossingsJob<double, Device>&);
template void run(Context<Device>&, const ExtremaJob<float, Device>&);
template void run(Context<Device>&, const ExtremaJob<double, Device>&);

}  // namespace spikefront::detail
