// Which GPU a call goes to. Since CUDA 12, cudaSetDevice takes a context on its GPU, so it cannot
// put back a thread's default of GPU 0, which may be someone else's. The driver's stack of
// contexts can, and the runtime uses whatever is on top of it.

#include <cudaTypedefs.h>
#include <dlfcn.h>

#include "state.hpp"

namespace spikefront::detail {
namespace {

/// Looked up by the names of fixed versions, so that a program also starts without a driver.
struct Driver {
  template <class Function>
  Function find(const char* name) const {
    void* const function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) throw CudaError(text("the NVIDIA driver has no {}", name));
    return reinterpret_cast<Function>(function);
  }

  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  PFN_cuGetErrorString_v6000 describe = find<decltype(describe)>("cuGetErrorString");
  PFN_cuDevicePrimaryCtxRetain_v7000 retain = find<decltype(retain)>("cuDevicePrimaryCtxRetain");
  PFN_cuDevicePrimaryCtxRelease_v11000 release =
      find<decltype(release)>("cuDevicePrimaryCtxRelease_v2");
  PFN_cuCtxPushCurrent_v4000 push = find<decltype(push)>("cuCtxPushCurrent_v2");
  PFN_cuCtxPopCurrent_v4000 pop = find<decltype(pop)>("cuCtxPopCurrent_v2");
  PFN_cuCtxGetDevice_v2000 current_device = find<decltype(current_device)>("cuCtxGetDevice");
  PFN_cuStreamGetCtx_v9020 context_of = find<decltype(context_of)>("cuStreamGetCtx");
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check_driver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  driver().describe(status, &reason);
  throw CudaError(text("{} failed: {}", call, reason != nullptr ? reason : "unknown error"));
}

CUcontext retain(int device) {
  CUcontext context = nullptr;
  check_driver(driver().retain(&context, device), "cuDevicePrimaryCtxRetain");
  return context;
}

void pop() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace

int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

// Not by cudaStreamGetDevice, which needs CUDA 12.8 and refuses a stream that is being captured.
std::optional<int> device_of(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
    return std::nullopt;
  }
  CUcontext context = nullptr;
  check_driver(driver().context_of(stream, &context), "cuStreamGetCtx");
  check_driver(driver().push(context), "cuCtxPushCurrent");
  CUdevice device = 0;
  const CUresult status = driver().current_device(&device);
  pop();
  check_driver(status, "cuCtxGetDevice");
  return device;
}

void open_device(int device) { retain(device); }

PushedDevice::PushedDevice(int device) : device_(device) {
  const CUresult status = driver().push(retain(device));
  if (status != CUDA_SUCCESS) driver().release(device);
  check_driver(status, "cuCtxPushCurrent");
}

PushedDevice::~PushedDevice() {
  pop();
  driver().release(device_);
}

}  // namespace spikefront::detail
