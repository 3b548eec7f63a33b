#pragma once

#include <optional>

#include "spikefront/core/context.hpp"
#include "spikefront/run/observer.hpp"

namespace spikefront::run {

struct DeviceChoice {
  enum class Kind {
    automatic,  ///< The card if it is usable, and else the CPU.
    cpu,
    cuda,
  };

  Kind kind = Kind::automatic;
  int index = 0;  ///< Of the card.
};

/// The card that `choice` means here, or nothing for the CPU. Throws `Error` if it insists on a
/// card that is not usable.
std::optional<int> card_for(const DeviceChoice& choice, const Observer& observer = {});

/// Returns `work(context)`, with a `Context<Device>` or a `Context<Host>` as `choice` says.
template <class Work>
auto with_context(const DeviceChoice& choice, Work work) {
  [[maybe_unused]] const std::optional<int> card = card_for(choice);
  if constexpr (has_cuda) {
    if (card) {
      Context<Device> gpu(DeviceOptions{.device = *card});
      return work(gpu);
    }
  }
  Context<Host> cpu;
  return work(cpu);
}

}  // namespace spikefront::run
