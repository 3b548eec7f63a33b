#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matrix.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bands-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

template <class T>
void execute(Context<Host>& context, const MatrixJob<T, Host>& job) {
  // Channel-major rows must be long enough for memory to deliver them at full speed.
  const std::int64_t length = tile_length<T>(job.input.is_time_major() ? 1 : 5);
  const int inputs = job.patches.size(0);
  const std::int64_t size = length * (inputs + job.output.channels + 1);
  const std::int64_t columns = job.slots.offsets[job.slots.count];
  const Team team(context, ceil_div(job.input.samples, length),
                  (size + length * columns / 2) * std::int64_t{sizeof(T)});
  const auto [scratch] = scratch_arrays<T>(context, size * team.size());
  team.for_each([&](std::int64_t piece, int worker) {
    multiply_piece(job, piece_of(job.input.range(), length, piece), length,
                   scratch + worker * size);
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(MatrixJob)
#endif
