#include "spikefront/core/context.hpp"

#include <algorithm>
#include <memory>
#include <string>

#include "spikefront/detail/memory.hpp"
#include "state.hpp"
#include "tuning/tuner.hpp"

namespace spikefront {
namespace {

using detail::check_cuda;
using detail::DeviceScope;

/// Lets this thread allocate and free while a stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

enum class Memory { device, pinned };

class CudaAllocator : public std::pmr::memory_resource {
 public:
  CudaAllocator(int device, Memory memory) : device_(device), pinned_(memory == Memory::pinned) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    const DeviceScope scope(device_);
    const RelaxedCapture relaxed;
    void* block = nullptr;
    const cudaError_t status =
        pinned_ ? cudaHostAlloc(&block, bytes, cudaHostAllocPortable) : cudaMalloc(&block, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw OutOfMemory(detail::text("cannot allocate {} bytes of {} memory", bytes,
                                     pinned_ ? "pinned host" : "GPU"));
    }
    check_cuda(status, pinned_ ? "cudaHostAlloc" : "cudaMalloc");
    return block;
  }

  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    detail::release_on(device_, [&] {
      const RelaxedCapture relaxed;
      pinned_ ? cudaFreeHost(block) : cudaFree(block);
    });
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  int device_;
  bool pinned_;
};

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

std::string name_of(int device) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  return properties.name;
}

/// The device's index, with -1 resolved. Throws `CudaError` with the reason if it is not usable.
int usable_device(int device, Stream stream = nullptr) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    cudaGetLastError();
    throw CudaError("no NVIDIA driver is installed");
  }
  int devices = 0;
  check_cuda(cudaGetDeviceCount(&devices), "cudaGetDeviceCount");
  if (const std::optional<int> owner = detail::device_of(stream)) {
    detail::require(device == -1 || device == *owner, "device is {}, but the stream is on GPU {}",
                    device, *owner);
    device = *owner;
  }
  if (device == -1) device = detail::current_device();
  if (device < 0 || device >= devices) {
    throw CudaError(detail::text("there is no GPU {}: this machine has {}", device, devices));
  }
  if (device != detail::current_device()) detail::open_device(device);
  const DeviceScope scope(device);
  cudaFuncAttributes attributes{};
  const cudaError_t status = detail::probe_kernels(attributes);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    throw CudaError(detail::text(
        "this build has no kernels for the {0} (sm_{1}{2}); CMAKE_CUDA_ARCHITECTURES needs {1}{2}",
        name_of(device), attribute(cudaDevAttrComputeCapabilityMajor, device),
        attribute(cudaDevAttrComputeCapabilityMinor, device)));
  }
  check_cuda(status, "loading the kernels");
  return device;
}

/// A GPU may be running code that was compiled for an earlier one.
bool runs_code_for_sm_90(int device) {
  const DeviceScope scope(device);
  cudaFuncAttributes attributes{};
  check_cuda(detail::probe_kernels(attributes), "loading the kernels");
  return attributes.ptxVersion >= 90;
}

}  // namespace

GpuStatus gpu_status(int device) {
  try {
    return {true, name_of(usable_device(device))};
  } catch (const CudaError& error) {
    return {false, error.what()};
  }
}

Context<Device>::Context(Stream stream, const DeviceOptions& options)
    : state_(std::make_unique<detail::DeviceState>()) {
  detail::require(options.host_threads >= 0, "host_threads is {}, but must not be negative",
                  options.host_threads);
  const int device = usable_device(options.device, stream);
  state_->host_threads = options.host_threads;
  state_->device = device;
  state_->stream = stream;
  state_->multiprocessors = attribute(cudaDevAttrMultiProcessorCount, device);
  state_->gpu_shared_bytes =
      attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device) - detail::declared_shared_bytes;
  state_->max_shared_bytes = state_->gpu_shared_bytes;
  state_->kernels_overlap = runs_code_for_sm_90(device);
  resources_.memory = options.allocator != nullptr
                          ? detail::borrowed(options.allocator)
                          : std::make_shared<CudaAllocator>(device, Memory::device);
  resources_.host_memory = std::make_shared<CudaAllocator>(device, Memory::pinned);
  resources_.tuner = detail::make_tuner(options.tuning);
}

Context<Device>::Context(const DeviceOptions& options) : Context(nullptr, options) {
  const DeviceScope scope(device());
  check_cuda(cudaStreamCreate(&state_->stream), "cudaStreamCreate");
  state_->owns_stream = true;
}

Context<Device>::Context(Context&&) noexcept = default;
Context<Device>& Context<Device>::operator=(Context&&) noexcept = default;
Context<Device>::~Context() = default;

Stream Context<Device>::stream() const { return state().stream; }
int Context<Device>::device() const { return state().device; }
std::string Context<Device>::name() const { return name_of(device()); }

std::size_t Context<Device>::free_memory() const {
  const DeviceScope scope(device());
  std::size_t unused = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&unused, &total), "cudaMemGetInfo");
  return unused;
}

void Context<Device>::wait() const {
  const DeviceScope scope(device());
  check_cuda(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
}

namespace detail {

Context<Host>& host_of(Context<Device>& context) {
  DeviceState& state = context.state();
  return state.host ? *state.host : state.host.emplace(HostOptions{.threads = state.host_threads});
}

bool is_capturing(Context<Device>& context) {
  const DeviceScope scope(context.device());
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(context.stream(), &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

void limit_shared_memory(Context<Device>& context, std::size_t bytes) {
  constexpr std::size_t least = std::size_t{48} * 1024;  // Any kernel may declare this much.
  require(bytes >= least, "{} bytes of shared memory are fewer than any GPU has", bytes);
  DeviceState& state = context.state();
  state.max_shared_bytes = std::min(state.gpu_shared_bytes, bytes - declared_shared_bytes);
}

void launch_kernel(Context<Device>& context, const char* name, const void* kernel,
                   LaunchShape shape, void** arguments) {
  constexpr std::size_t granted_unasked = std::size_t{48} * 1024 - declared_shared_bytes;
  require(shape.blocks <= INT32_MAX, "{}: {} blocks are too many for one launch", name,
          shape.blocks);
  const DeviceState& state = context.state();
  const DeviceScope scope(state.device);
  if (state.max_shared_bytes < state.gpu_shared_bytes && shape.shared_bytes > 0) {
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel), name);
    const std::size_t needed =
        shape.shared_bytes + std::max(attributes.sharedSizeBytes, declared_shared_bytes);
    const std::size_t limit = state.max_shared_bytes + declared_shared_bytes;
    if (needed > limit) {
      throw CudaError(
          text("{} needs {} bytes of shared memory, but the limit is {}", name, needed, limit));
    }
  }
  if (shape.shared_bytes > granted_unasked) {
    // Always the most there is: the limit belongs to the kernel, which other threads launch too.
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(state.gpu_shared_bytes)),
               name);
  }
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  if (shape.is_cooperative) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  // A graph can hold an overlap only from CUDA 12.3 on.
  const bool overlaps = shape.overlaps && state.kernels_overlap && !is_capturing(context);
  const cudaLaunchConfig_t config{.gridDim = dim3(static_cast<unsigned>(shape.blocks)),
                                  .blockDim = dim3(shape.threads),
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = state.stream,
                                  .attrs = &attribute,
                                  .numAttrs = overlaps || shape.is_cooperative ? 1U : 0U};
  check_cuda(cudaLaunchKernelExC(&config, kernel, arguments), name);
}

void run(Context<Device>& context, const CopyJob& job) {
  const DeviceScope scope(context.device());
  const auto copy_bytes = [&](std::size_t row, std::size_t bytes) {
    check_cuda(cudaMemcpyAsync(static_cast<char*>(job.to) + row * job.to_pitch,
                               static_cast<const char*>(job.from) + row * job.from_pitch, bytes,
                               cudaMemcpyDefault, context.stream()),
               "cudaMemcpyAsync");
  };
  constexpr std::size_t max_pitch = INT32_MAX;
  if (job.rows == 1 || (job.from_pitch == job.row_bytes && job.to_pitch == job.row_bytes)) {
    copy_bytes(0, job.rows * job.row_bytes);
  } else if (job.from_pitch > max_pitch || job.to_pitch > max_pitch) {
    for (std::size_t row = 0; row < job.rows; ++row) copy_bytes(row, job.row_bytes);
  } else {
    check_cuda(cudaMemcpy2DAsync(job.to, job.to_pitch, job.from, job.from_pitch, job.row_bytes,
                                 job.rows, cudaMemcpyDefault, context.stream()),
               "cudaMemcpy2DAsync");
  }
}

void run(Context<Device>& context, const ZeroJob& job) {
  const DeviceScope scope(context.device());
  check_cuda(cudaMemsetAsync(job.data, 0, job.bytes, context.stream()), "cudaMemsetAsync");
}

}  // namespace detail
}  // namespace spikefront
