#include <cuda_runtime.h>

#include <memory>

#include "cuda/state.hpp"
#include "machine.hpp"

namespace spikefront::bench {
namespace {

using detail::check_cuda;

constexpr int block_threads = 256;
constexpr int loads_per_thread = 4;

unsigned blocks_for(std::size_t items, std::size_t per_block) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

template <class T>
__global__ void fill_kernel(Traces<T, Device> traces, Source source) {
  const std::int64_t index = std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
  const std::int64_t row = index / traces.row_length();
  const std::int64_t column = index % traces.row_length();
  if (row >= traces.rows()) return;
  const int channel = static_cast<int>(traces.is_time_major() ? column : row);
  const std::int64_t sample = traces.is_time_major() ? row : column;
  traces(channel, sample) = source(channel, sample);
}

__device__ unsigned sink;

__global__ void read_kernel(const uint4* __restrict__ data, std::size_t count) {
  const std::size_t first = std::size_t{blockIdx.x} * block_threads * loads_per_thread;
  uint4 loaded[loads_per_thread];
#pragma unroll
  for (std::size_t k = 0; k < loads_per_thread; ++k) {
    const std::size_t index = first + k * block_threads + threadIdx.x;
    loaded[k] = index < count ? data[index] : uint4{};
  }
  unsigned sum = 0;
  for (const uint4& words : loaded) sum ^= words.x ^ words.y ^ words.z ^ words.w;
  if (sum == 0x5eed5eed) sink = sum;  // Next to never, but the loads have to happen.
}

__global__ void spin_kernel(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

auto make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "cudaEventCreate");
  return std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>(event, &cudaEventDestroy);
}

// By reading, since the dirty lines of a write would be flushed while the next kernel is timed.
void evict_l2(Context<Device>& context) {
  struct Filler {
    void* data = nullptr;
    std::size_t bytes = 0;
  };
  static const Filler filler = [&] {  // Kept until the process ends.
    int l2_bytes = 0;
    check_cuda(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, context.device()),
               "cudaDeviceGetAttribute");
    Filler made{.bytes = std::size_t{4} * l2_bytes};
    check_cuda(cudaMalloc(&made.data, made.bytes), "cudaMalloc");
    check_cuda(cudaMemsetAsync(made.data, 1, made.bytes, context.stream()), "cudaMemsetAsync");
    return made;
  }();
  read_once(context, filler.data, filler.bytes);
}

}  // namespace

template <class T>
void fill(Context<Device>& context, Traces<T, Device> traces, const Source& source) {
  const unsigned blocks = blocks_for(traces.samples * traces.channels, block_threads);
  fill_kernel<<<blocks, block_threads, 0, context.stream()>>>(traces, source);
  check_cuda(cudaGetLastError(), "fill_kernel");
}

template void fill(Context<Device>&, Traces<float, Device>, const Source&);
template void fill(Context<Device>&, Traces<double, Device>, const Source&);

double seconds_of(Context<Device>& context, const std::function<void()>& work) {
  constexpr long long head_start_cycles = 600000;  // About 0.3 ms, for the host to enqueue in.
  const auto start = make_event();
  const auto stop = make_event();
  spin_kernel<<<1, 1, 0, context.stream()>>>(head_start_cycles);
  evict_l2(context);
  check_cuda(cudaEventRecord(start.get(), context.stream()), "cudaEventRecord");
  work();
  check_cuda(cudaEventRecord(stop.get(), context.stream()), "cudaEventRecord");
  context.wait();
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

void read_once(Context<Device>& context, const void* data, std::size_t bytes) {
  const std::size_t count = bytes / sizeof(uint4);
  const unsigned blocks = blocks_for(count, std::size_t{block_threads} * loads_per_thread);
  read_kernel<<<blocks, block_threads, 0, context.stream()>>>(static_cast<const uint4*>(data),
                                                              count);
  check_cuda(cudaGetLastError(), "read_kernel");
}

void copy_once(Context<Device>& context, const void* data, void* to, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, data, bytes, cudaMemcpyDeviceToDevice, context.stream()),
             "cudaMemcpyAsync");
}

}  // namespace spikefront::bench
