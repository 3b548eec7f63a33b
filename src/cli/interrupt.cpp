#include "console.hpp"

#include <atomic>
#include <csignal>

namespace spikefront::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void defer_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);

  struct sigaction inherited{};
  sigaction(SIGHUP, nullptr, &inherited);
  const bool under_nohup = inherited.sa_handler == SIG_IGN;
  if (!under_nohup) sigaction(SIGHUP, &action, nullptr);

  action.sa_flags |= static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
}

bool was_interrupted() { return interrupted; }

}  // namespace spikefront::cli
