#include "kernels/matrix.cuh"
#include "launch.cuh"

namespace spikefront::detail {

template <class T>
void run(Context<Device>& context, const MatrixJob<T, Device>& job) {
  using Tile = kernels::MatrixTile<T>;
  constexpr std::size_t held_bytes = kernels::patch_bands * sizeof(kernels::HeldColumns<T>);
  constexpr std::size_t row_bytes = Tile::pitch * sizeof(T);
  const std::size_t most_bytes =
      std::min<std::size_t>(context.state().max_shared_bytes, kernels::most_matrix_bytes);
  const int capacity = std::clamp(job.patches.longest, kernels::patch_rows,
                                  static_cast<int>((most_bytes - held_bytes) / row_bytes));
  launch(context, "multiply_patches", kernels::multiply_patches<T>,
         {job.patches.count * ceil_div(job.input.samples, Tile::length), kernels::matrix_threads,
          held_bytes + capacity * row_bytes},
         job, capacity);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(MatrixJob);

}  // namespace spikefront::detail
