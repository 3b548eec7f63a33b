#include "kernels/crossings.cuh"
#include "search.cuh"

namespace spikefront::detail {

constinit const TuningTable TuningOf<Device>::crossings{"crossings", search_policy, search_policy};

template <class T>
void run(Context<Device>& context, const CrossingsJob<T, Device>& job) {
  search(context, TuningOf<Device>::crossings, kernels::CrossingRule<T>{job});
}

template <class T>
void run(Context<Device>& context, const ExtremaJob<T, Device>& job) {
  launch(context, "find_extrema", kernels::find_extrema<T>,
         covering(job.intervals.size() * kernels::warp_size), job);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(CrossingsJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(ExtremaJob);

}  // namespace spikefront::detail
