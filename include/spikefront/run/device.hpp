#pragma once

#include <optional>
#include <thread>

#include "spikefront/core/context.hpp"
#include "spikefront/run/observer.hpp"

namespace spikefront::run {

struct DeviceChoice {
  enum class Kind {
    automatic,  ///< The GPU if it is usable, and else the CPU.
    cpu,
    cuda,
  };

  Kind kind = Kind::automatic;
  int index = 0;  ///< Of the GPU.
};

/// The GPU that `choice` means here, or nothing for the CPU. Throws `Error` if it insists on a
/// GPU that is not usable.
std::optional<int> gpu_for(const DeviceChoice& choice, const Observer& observer = {});

/// Starts the GPU that `choice` may use, which takes as long as making a plan. Keep the result
/// until the run.
[[nodiscard]] inline std::jthread wake_gpu(const DeviceChoice& choice) {
  if (choice.kind == DeviceChoice::Kind::cpu) return {};
  return std::jthread([index = choice.index] { static_cast<void>(gpu_status(index)); });
}

/// Returns `work(context)`, with a `Context<Device>` or a `Context<Host>` as `choice` says.
template <class Work>
auto with_context(const DeviceChoice& choice, Work work) {
  [[maybe_unused]] const std::optional<int> index = gpu_for(choice);
  if constexpr (has_cuda) {
    if (index) {
      Context<Device> gpu(DeviceOptions{.device = *index});
      return work(gpu);
    }
  }
  Context<Host> cpu;
  return work(cpu);
}

}  // namespace spikefront::run
