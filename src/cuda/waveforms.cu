// The three operations on a list's waveforms. A list's size is on the GPU, so each grid is as
// large as the GPU can use, or as the capacity needs, and strides over the spikes.

#include "kernels/features.cuh"
#include "kernels/positions.cuh"
#include "kernels/waveforms.cuh"
#include "launch.cuh"

namespace spikefront::detail {
namespace {

std::int64_t enough_blocks(Context<Device>& context, std::int64_t needed, int per_multiprocessor) {
  return std::min(needed, std::int64_t{context.state().multiprocessors} * per_multiprocessor);
}

}  // namespace

template <class T>
void run(Context<Device>& context, const WaveformsJob<T, Device>& job) {
  constexpr int pack = kernels::pack_size<T>;
  const bool packs =
      job.snippets.table.slots % pack == 0 && kernels::misalignment(job.waveforms) == 0;
  launch(context, "cut_waveforms",
         packs ? kernels::cut_waveforms<T, pack> : kernels::cut_waveforms<T, 1>,
         {enough_blocks(context, job.snippets.capacity, 128), kernels::waveform_threads}, job);
}

template <class T>
void run(Context<Device>& context, const FeaturesJob<T, Device>& job) {
  const std::int64_t needed =
      ceil_div(job.snippets.capacity * job.snippets.table.slots, kernels::feature_threads);
  launch(context, "extract_features", kernels::extract_features<T>,
         {enough_blocks(context, needed, 64), kernels::feature_threads}, job);
}

template <class T>
void run(Context<Device>& context, const PositionsJob<T, Device>& job) {
  constexpr std::int64_t most_readings = 1 << 22;
  const std::int64_t readings = std::int64_t{kernels::warp_size} * job.snippets.table.slots;
  const std::int64_t blocks =
      std::min(enough_blocks(context, ceil_div(job.snippets.capacity, kernels::warp_size), 8),
               most_readings / std::max<std::int64_t>(readings, 1));
  const auto [scratch] = scratch_arrays<kernels::StoredReading<T>>(context, blocks * readings);
  launch(context, "locate_spikes", kernels::locate_spikes<T>, {blocks, kernels::position_threads},
         job, scratch);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(WaveformsJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(FeaturesJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(PositionsJob);

}  // namespace spikefront::detail
