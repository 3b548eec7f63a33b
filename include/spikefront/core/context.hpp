#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <string>

#include "spikefront/core/space.hpp"
#include "spikefront/detail/resources.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name

namespace spikefront {

/// `cudaStream_t`, named without CUDA's headers.
using Stream = CUstream_st*;

/// Where a context gets its block sizes. No choice changes a result.
struct TuningOptions {
  bool use_cache = true;      ///< Read and write the tuning cache.
  bool on_first_use = false;  ///< Tune a size that the cache lacks when a call first meets it.
  std::chrono::milliseconds budget{5000};  ///< For all first-use tuning of this context.
  std::string cache_folder{};  ///< If empty, `$SPIKEFRONT_CACHE`, else the XDG cache folder.
};

struct HostOptions {
  int threads = 0;  ///< 0 means the cores that this process may use.
  /// For scratch memory and for buffers made with the context, all of which it must outlive.
  std::pmr::memory_resource* allocator = nullptr;
  TuningOptions tuning{};
};

struct DeviceOptions {
  /// -1 means the device of the stream that is given, or else the calling thread's current one.
  int device = -1;
  /// Hands out device memory for scratch and for buffers made with the context, all of which it
  /// must outlive. Work on the context's stream may still use a block when it is handed back.
  std::pmr::memory_resource* allocator = nullptr;
  TuningOptions tuning{};
  /// For what the host works out, such as a matcher's tables. 0 means the cores that this process
  /// may use.
  int host_threads = 0;
};

/// Where operations run, with their scratch memory and tuning. One thread uses a context at a time;
/// two contexts are independent.
template <class Space>
class Context;

/// Runs operations on the CPU. Each is complete when it returns.
template <>
class Context<Host> {
 public:
  explicit Context(const HostOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  int threads() const;
  /// The processor and the SIMD instructions in use, for people.
  std::string name() const;
  /// Does nothing, so that the same code runs on both back ends.
  void wait() const {}

  /// For the library's own use.
  detail::HostState& state() const {
    detail::require_not_moved_from(state_ != nullptr, "a context");
    return *state_;
  }
  /// For the library's own use.
  detail::Resources& resources() {
    detail::require_not_moved_from(state_ != nullptr, "a context");
    return resources_;
  }

 private:
  std::unique_ptr<detail::HostState> state_;
  detail::Resources resources_;
};

/// Enqueues operations on a CUDA stream. After a first call of the same size an operation neither
/// allocates nor waits, so it can be captured in a CUDA graph, which is valid while the context is.
template <>
class Context<Device> {
 public:
  /// Works on a stream of its own. Throws `CudaError` if the device is not usable.
  explicit Context(const DeviceOptions& options = {});
  /// Works on the caller's stream, which must outlive the context. Refuses a `device` that is not
  /// the stream's.
  explicit Context(Stream stream, const DeviceOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  Stream stream() const;
  int device() const;
  /// The GPU's name, for people.
  std::string name() const;
  /// The GPU's unused memory, in bytes.
  std::size_t free_memory() const;
  /// Waits for everything enqueued so far.
  void wait() const;

  /// For the library's own use.
  detail::DeviceState& state() const {
    detail::require_not_moved_from(state_ != nullptr, "a context");
    return *state_;
  }
  /// For the library's own use.
  detail::Resources& resources() {
    detail::require_not_moved_from(state_ != nullptr, "a context");
    return resources_;
  }

 private:
  std::unique_ptr<detail::DeviceState> state_;
  detail::Resources resources_;
};

namespace detail {

/// The threads for work that the host does on a context's behalf.
inline Context<Host>& host_of(Context<Host>& context) { return context; }
Context<Host>& host_of(Context<Device>& context);

}  // namespace detail

struct GpuStatus {
  bool usable = false;
  std::string description;  ///< The GPU's name, or why it cannot be used.
};

/// Whether this build can run on the given device. Works in every build, and never throws for a
/// missing driver or GPU.
GpuStatus gpu_status(int device = 0);

}  // namespace spikefront
