#include "kernels/peaks.cuh"
#include "search.cuh"

namespace spikefront::detail {

constinit const TuningTable TuningOf<Device>::peaks{"peaks", search_policy, search_policy};

template <class T>
void run(Context<Device>& context, const PeaksJob<T, Device>& job) {
  search(context, TuningOf<Device>::peaks, kernels::PeakRule<T>{job});
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(PeaksJob);

}  // namespace spikefront::detail
