#include "kernels/dedup.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const DedupJob<T, Device>& job) {
  const std::int64_t capacity = job.candidates.capacity;
  const std::int64_t blocks =
      std::clamp<std::int64_t>(ceil_div(capacity * kernels::judges, kernels::dedup_threads), 1,
                               std::int64_t{8} * context.state().multiprocessors);
  const auto [survivors_of_block, flags] = scratch_arrays<std::int64_t, std::uint8_t>(
      context, blocks, job.flags == nullptr ? capacity : 0);
  DedupJob<T, Device> flagged = job;
  if (job.flags == nullptr) flagged.flags = flags;
  const LaunchShape shape{.blocks = blocks, .threads = kernels::dedup_threads, .overlaps = true};
  launch(context, "judge_candidates", kernels::keep_strongest<T>, shape, flagged,
         survivors_of_block);
  launch(context, "list_survivors", kernels::list_survivors<T>, shape, flagged, survivors_of_block);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(DedupJob);

}  // namespace spikefront::detail
