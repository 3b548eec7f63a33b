#include "kernels/covariance.cuh"
#include "launch.cuh"

namespace spikefront::detail {
namespace {

template <class T>
void add_part(Context<Device>& context, const CovarianceJob<T, Device>& job) {
  using namespace kernels;
  // Only the GPU knows how much of the open block is filled, so this allows for any amount.
  const std::int64_t blocks = ceil_div(job.traces.samples - 1, covariance_block) + 1;
  const auto [block_sums] = scratch_arrays<T>(context, blocks * job.cells());
  launch(context, "sum_products",
         job.traces.is_time_major() ? sum_products<T, Layout::time_major>
                                    : sum_products<T, Layout::channel_major>,
         {blocks * job.tile_count, product_threads, sizeof(PanelPairs<T>)}, job, block_sums);
  launch(context, "add_blocks", add_blocks<T>, covering(job.cells()), job, block_sums);
  launch(context, "count_samples", count_samples<T>, {1, 1}, job);
}

}  // namespace

template <class T>
void run(Context<Device>& context, const CovarianceJob<T, Device>& job) {
  constexpr std::int64_t most_scratch = 128 << 20;
  const std::int64_t blocks = most_scratch / (job.cells() * std::int64_t{sizeof(T)});
  const std::int64_t length = std::max<std::int64_t>(blocks - 1, 1) * covariance_block;
  for (std::int64_t start = 0; start < job.traces.samples; start += length) {
    CovarianceJob<T, Device> part = job;
    part.traces = job.traces.slice({start, start + length}).starting_at(0);
    add_part(context, part);
  }
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(CovarianceJob);

}  // namespace spikefront::detail
