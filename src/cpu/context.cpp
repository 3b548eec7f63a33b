#include "spikefront/core/context.hpp"

#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <fstream>
#include <new>
#include <string>

#include "cpu/dispatch.hpp"
#include "spikefront/core/error.hpp"
#include "spikefront/detail/variant.hpp"
#include "support/arena.hpp"
#include "support/huge_pages.hpp"
#include "support/limits.hpp"
#include "support/team.hpp"

namespace spikefront {
namespace detail {

struct HostState {
  int threads;
  std::int64_t simd_target;
  tbb::task_arena arena;  ///< Starts its threads when it is first used.
};

std::int64_t simd_target(Context<Host>& context) { return context.state().simd_target; }

tbb::task_arena& arena_of(Context<Host>& context) { return context.state().arena; }

void run_workers(Context<Host>& context, int workers, void (*work)(const void*, int),
                 const void* argument) {
  const auto run_worker = [&](int worker) {
    const KeepDenormals exact;
    work(argument, worker);
  };
  // Isolated, because a caller that took up some slow read meanwhile would keep all others waiting.
  arena_of(context).execute([&] {
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, workers, run_worker, tbb::static_partitioner{}); });
  });
}

}  // namespace detail

namespace {

/// Large blocks are aligned to huge pages, and ask for those.
class Heap : public std::pmr::memory_resource {
  static std::align_val_t aligned(std::size_t bytes, std::size_t alignment) {
    return std::align_val_t{bytes >= detail::huge_page ? std::max(alignment, detail::huge_page)
                                                       : alignment};
  }

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const block = ::operator new(bytes, aligned(bytes, alignment), std::nothrow);
    if (block == nullptr) {
      throw OutOfMemory(detail::text("cannot allocate {} bytes of host memory", bytes));
    }
    detail::ask_for_huge_pages(block, bytes);
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    ::operator delete(block, aligned(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// oneTBB prints a warning if an arena asks for more threads than the process allows it.
int arena_size(int threads) {
  using Control = tbb::global_control;
  return static_cast<int>(
      std::min<std::size_t>(threads, Control::active_value(Control::max_allowed_parallelism)));
}

/// Better targets have lower bits.
std::int64_t best_simd_target() {
  const std::int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  return targets & -targets;
}

const char* simd_name(std::int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  if (target == HWY_AVX2) return "AVX2";
  return target == HWY_NEON ? "NEON" : "no SIMD";
}

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

Context<Host>::Context(const HostOptions& options) {
  detail::require(options.threads >= 0, "threads is {}, but must not be negative", options.threads);
  const int threads = options.threads > 0 ? options.threads : detail::usable_cores();
  state_ = std::make_unique<detail::HostState>(
      detail::HostState{threads, best_simd_target(), tbb::task_arena(arena_size(threads))});
  resources_.memory =
      options.allocator ? detail::borrowed(options.allocator) : std::make_shared<Heap>();
  resources_.host_memory = resources_.memory;
  resources_.tuner = detail::make_tuner(options.tuning);
}

Context<Host>::Context(Context&&) noexcept = default;
Context<Host>& Context<Host>::operator=(Context&&) noexcept = default;
Context<Host>::~Context() = default;

int Context<Host>::threads() const { return state().threads; }

std::string Context<Host>::name() const {
  return detail::text("{} ({})", processor_name(), simd_name(state().simd_target));
}

}  // namespace spikefront
