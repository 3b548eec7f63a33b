#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spikefront/core/context.hpp"
#include "spikefront/core/error.hpp"

namespace spikefront::detail {

/// Throws `CudaError`, naming the call.
inline void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the caller's next check would report this failure again.
  throw CudaError(text("{} failed: {}", call, cudaGetErrorString(status)));
}

/// The calling thread's device. Asking takes no context on it.
int current_device();

/// The stream's device. A default stream has none of its own.
std::optional<int> device_of(cudaStream_t stream);

/// Takes a context on the device until the process ends, as `cudaSetDevice` does, but leaves the
/// calling thread as it is.
void open_device(int device);

/// Sends this thread's calls to an open device for a while. Afterwards the thread is as it was,
/// even if it had no context yet.
class PushedDevice {
 public:
  explicit PushedDevice(int device);
  PushedDevice(const PushedDevice&) = delete;
  PushedDevice& operator=(const PushedDevice&) = delete;
  ~PushedDevice();

 private:
  int device_;
};

/// Makes the device of a context current for a while, and touches no other.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    if (current_device() != device) pushed_.emplace(device);
  }

 private:
  std::optional<PushedDevice> pushed_;
};

/// Calls `release` in a device's scope, for destructors. If the device cannot be reached, as when
/// the process ends, there is nothing left to release.
template <class Release>
void release_on(int device, Release release) noexcept {
  try {
    const DeviceScope scope(device);
    release();
  } catch (const CudaError&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// The most shared memory that a kernel declares, if it also asks for some at its launch.
inline constexpr std::size_t declared_shared_bytes = 1024;

struct DeviceState {
  int device = 0;
  int multiprocessors = 0;
  std::size_t max_shared_bytes = 0;  ///< That one block may ask for at its launch.
  std::size_t gpu_shared_bytes = 0;  ///< `max_shared_bytes` before any `limit_shared_memory`.
  bool kernels_overlap = false;      ///< Whether the code that the GPU runs is for sm_90 or later.
  cudaStream_t stream = nullptr;
  bool owns_stream = false;
  int host_threads = 0;
  std::optional<Context<Host>> host;  ///< Made when it is first needed.

  ~DeviceState() {
    if (owns_stream) release_on(device, [&] { cudaStreamDestroy(stream); });
  }
};

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;
  bool overlaps = false;        ///< Only for a kernel that calls `await_previous_kernel`.
  bool is_cooperative = false;  ///< Its blocks wait for each other, and so it never `overlaps`.
};

/// The part of `launch` that is the same for all kernels.
void launch_kernel(Context<Device>& context, const char* name, const void* kernel,
                   LaunchShape shape, void** arguments);

/// Whether the current device can run this build's kernels, and the attributes of one of them.
cudaError_t probe_kernels(cudaFuncAttributes& attributes);

}  // namespace spikefront::detail
