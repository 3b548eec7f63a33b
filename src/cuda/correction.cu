#include "kernels/correction.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const CorrectionJob<T, Device>& job) {
  constexpr std::size_t held_bytes = kernels::patch_bands * sizeof(kernels::AssembledBand);
  constexpr std::size_t row_bytes = kernels::MatrixTile<T>::pitch * sizeof(T);
  const std::size_t most_bytes =
      std::min<std::size_t>(context.state().max_shared_bytes, kernels::most_matrix_bytes);
  const int capacity = std::clamp(job.input.channels, kernels::patch_rows,
                                  static_cast<int>((most_bytes - held_bytes) / row_bytes));
  const auto patches = static_cast<int>(ceil_div(job.input.channels, kernels::patch_rows));
  launch(context, "correct_patches", kernels::correct_patches<T>,
         {patches * job.steps(), kernels::matrix_threads, held_bytes + capacity * row_bytes}, job,
         patches, capacity);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(CorrectionJob);

}  // namespace spikefront::detail
