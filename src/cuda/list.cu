#include "kernels/list.cuh"
#include "launch.cuh"
#include "spikefront/core/sign.hpp"
#include "spikefront/core/units.hpp"

namespace spikefront::detail {
namespace {

void check_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory), "cudaPointerGetAttributes");
  require(attributes.devicePointer == memory,
          "output is host memory that is not pinned: make the list with the device's context");
}

}  // namespace

cudaError_t probe_kernels(cudaFuncAttributes& attributes) {
  return cudaFuncGetAttributes(&attributes, kernels::copy_list<float>);
}

template <class Value>
void run(Context<Device>& context, const CopyListJob<Value, Device>& job) {
  constexpr int threads = 256;
  const ListRef<Value, Device>& output = job.output;
  if (job.output_is_on_host) {
    const DeviceScope scope(context.device());
    check_pinned(output.counts);
    if (output.capacity > 0) {
      check_pinned(output.samples);
      check_pinned(output.channels);
      check_pinned(output.values);
    }
  }
  const std::int64_t blocks =
      std::clamp<std::int64_t>(ceil_div(std::min(job.input.capacity, output.capacity), threads), 1,
                               context.state().multiprocessors);
  launch(context, "copy_list", kernels::copy_list<Value>, {blocks, threads}, job.input, output);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(CopyListJob);
template void run(Context<Device>&, const CopyListJob<Crossing, Device>&);
template void run(Context<Device>&, const CopyListJob<TemplateFit, Device>&);

}  // namespace spikefront::detail
