#include "kernels/common/inverse_root.cuh"

#include <bit>

#include "cuda/launch.cuh"
#include "kernels/common/warp.cuh"
#include "spikefront/core/buffer.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr auto bits_of_one = std::bit_cast<int>(1.0F);
constexpr int floats_from_one = INT32_MAX - bits_of_one + 1;  // With infinity and the NaNs.

__global__ void count_right_roots(int* count) {
  const float x = __int_as_float(bits_of_one + static_cast<int>(kernels::grid_index()));
  const float root = kernels::inverse_root(x);
  const int right = __syncthreads_count(isnan(x) ? isnan(root) : root == __frcp_rn(__fsqrt_rn(x)));
  if (threadIdx.x == 0) atomicAdd(count, right);
}

TEST(DeviceInverseRoot, IsRoundedAsOnTheCpuForEveryFloatFromOneUp) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  auto gpu = make_context<Device>();
  auto count = upload(gpu, std::vector{0});
  detail::launch(gpu, "count_right_roots", count_right_roots, detail::covering(floats_from_one),
                 count.data());
  EXPECT_EQ(download(gpu, count).front(), floats_from_one);
}

}  // namespace
}  // namespace spikefront::test
